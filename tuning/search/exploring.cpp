// The guided search of a space about which nothing is known, such as that of a user's kernel. Its
// first start may be many times slower than the best, and it may have a million configurations.
//
// After some random trials, a forest predicts the speed of a few hundred candidates. These are the
// neighbours of the fastest trials, and others from anywhere. The most promising go next, so a
// proposal's cost does not grow with the space.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "tuning/search/forest.hpp"
#include "tuning/search/strategy.hpp"

namespace smmforge {
namespace {

constexpr size_t kFirstRandomTrials = 8;
constexpr size_t kRandomCandidates = 400;
constexpr size_t kNeighbourCandidates = 300;
constexpr size_t kLeaders = 5;
constexpr size_t kMostExamples = 600;
constexpr float kOptimism = 1;  // A candidate counts as faster by so many deviations.

// The search ends after so many trials without a gain of 1%.
constexpr size_t kTrialsInVain = 600;

class Exploring final : public Strategy {
 public:
  Exploring(std::vector<Config> space, std::vector<Config> starts, Estimate estimate, uint64_t seed)
      : space_(std::move(space)),
        starts_(std::move(starts)),
        estimate_(std::move(estimate)),
        random_(seed),
        taken_(space_.size()) {
    std::ranges::sort(space_);
    for (size_t i = 0; i < Config{}.size(); ++i) {
      std::set<int> values;
      for (const Config& config : space_) values.insert(config[i]);
      if (values.size() > 1) axes_.push_back({i, {values.begin(), values.end()}});
    }
  }

  std::optional<Config> propose() override {
    for (const Config& start : starts_) {
      if (const auto index = free_index_of(start)) return take(*index);
    }
    if (taken_count_ == space_.size() || heard_ > last_gain_ + kTrialsInVain) return std::nullopt;
    if (heard_ >= next_fit_) queue_.clear();
    std::erase_if(queue_, [&](size_t index) { return taken_[index]; });
    if (queue_.empty()) refill();
    return take(queue_.back());
  }

  void hear(const Config& config, double seconds) override {
    if (const auto index = free_index_of(config)) take(*index);
    ++heard_;
    if (seconds <= 0) seconds = HUGE_VAL;
    if (seconds < 0.99 * seconds_at_gain_)
      std::tie(last_gain_, seconds_at_gain_) = std::pair(heard_, seconds);
    results_.emplace(seconds, config);
  }

 private:
  struct Axis {
    size_t tunable;
    std::vector<int> values;
  };

  std::optional<size_t> free_index_of(const Config& config) const {
    const size_t index = std::ranges::lower_bound(space_, config) - space_.begin();
    if (index == space_.size() || space_[index] != config || taken_[index]) return std::nullopt;
    return index;
  }

  Config take(size_t index) {
    taken_[index] = true;
    ++taken_count_;
    return space_[index];
  }

  size_t random_free_index() {
    size_t index = 0;
    for (int draws = 0; draws < 8; ++draws) {
      if (index = random_.below(std::ssize(space_)); !taken_[index]) break;
    }
    while (taken_[index]) index = (index + 1) % space_.size();
    return index;
  }

  // Speed often depends on a product of two tunables, such as the threads of a thread block, and on
  // whether a value divides by a power of two.
  std::vector<float> features_of(const Config& config) const {
    std::vector<float> features;
    features.reserve(axes_.size() * (axes_.size() + 2));
    for (const Axis& axis : axes_) {
      const int value = config[axis.tunable];
      features.push_back(
          std::log2(static_cast<float>(std::max(value, 0)) + (value > 0 ? 0 : 0.5F)) +
          static_cast<float>(std::min(value, 0)));
    }
    for (size_t i = 0; i < axes_.size(); ++i) {
      features.push_back(features[i]);
      if (axes_[i].values.size() == 2) continue;
      features.push_back(std::countr_zero(static_cast<unsigned>(config[axes_[i].tunable])));
      for (size_t j = 0; j < i; ++j) {
        if (axes_[j].values.size() > 2) features.push_back(features[i] + features[j]);
      }
    }
    return features;
  }

  // The square of the relative speed spends the trees on the fast trials. A failure has no speed.
  Forest fitted() {
    std::vector<Forest::Example> examples;
    const double best = results_.begin()->first;
    const double kept = 0.5 * kMostExamples / static_cast<double>(results_.size());
    for (const auto& [seconds, config] : results_) {
      if (results_.size() > kMostExamples && examples.size() > kMostExamples / 2 &&
          !random_.chance(kept))
        continue;
      examples.push_back({features_of(config), static_cast<float>(std::pow(best / seconds, 2))});
    }
    return {examples, random_};
  }

  void add_neighbours(std::set<size_t>& candidates) {
    for (size_t draw = 0; draw < kNeighbourCandidates; ++draw) {
      const auto leaders = static_cast<int64_t>(std::min(kLeaders, results_.size()));
      Config config = std::next(results_.begin(), random_.below(leaders))->second;
      for (int changes = 1 + random_.below(2); changes > 0; --changes) {
        const auto& [tunable, values] = axes_[random_.below(std::ssize(axes_))];
        const int64_t place = std::ranges::lower_bound(values, config[tunable]) - values.begin();
        const int64_t next = random_.chance(0.5) ? random_.below(std::ssize(values))
                                                 : place + (random_.chance(0.5) ? 1 : -1);
        config[tunable] = values[std::clamp<int64_t>(next, 0, std::ssize(values) - 1)];
      }
      if (const auto index = free_index_of(config)) candidates.insert(*index);
    }
  }

  // Fills the queue, with the next candidate last.
  void refill() {
    const bool can_learn = results_.size() >= kFirstRandomTrials && !axes_.empty() &&
                           results_.begin()->first < HUGE_VAL;
    next_fit_ = heard_ + 1 + heard_ / 40;
    if (!can_learn && (!estimate_ || random_.chance(0.5)))
      return queue_.push_back(random_free_index());
    std::set<size_t> candidates;
    for (size_t draw = 0; draw < kRandomCandidates; ++draw) candidates.insert(random_free_index());
    if (!can_learn) {
      return queue_.push_back(
          std::ranges::min(candidates, {}, [&](size_t index) { return estimate_(space_[index]); }));
    }
    add_neighbours(candidates);
    const Forest forest = fitted();
    std::multimap<float, size_t, std::greater<>> ranked;
    for (const size_t index : candidates) {
      const auto [mean, deviation] = forest.predict(features_of(space_[index]));
      ranked.emplace(mean + kOptimism * deviation, index);
    }
    for (const auto& [promise, index] : ranked) {
      if (queue_.size() <= heard_ / 40) queue_.insert(queue_.begin(), index);
    }
  }

  std::vector<Config> space_;
  std::vector<Config> starts_;
  Estimate estimate_;
  Random random_;
  std::vector<Axis> axes_;
  std::vector<bool> taken_;
  size_t taken_count_ = 0;
  std::multimap<double, Config> results_;  // The key is the time, which is infinite for a failure.
  std::vector<size_t> queue_;
  size_t heard_ = 0;
  size_t next_fit_ = 0;
  size_t last_gain_ = 0;
  double seconds_at_gain_ = HUGE_VAL;
};

}  // namespace

std::unique_ptr<Strategy> make_exploring(std::vector<Config> space,
                                         const std::vector<Config>& starts,
                                         const Estimate& estimate, uint64_t seed) {
  return std::make_unique<Exploring>(std::move(space), starts, estimate, seed);
}

}  // namespace smmforge
