#include "generator/core/cost_model.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge {
namespace {

// A first call waits for the choice, and further turns gain little.
constexpr size_t kMostTurns = 11;
// Networks are slow to run, so they see only the trees' favourites of a turn, within this margin.
constexpr size_t kFavourites = 6;
constexpr float kMargin = 0.1F;
// A smaller gain is noise.
constexpr double kLeastGain = 0.002;

// Candidates that go through the trees side by side, which the compiler vectorises.
class Batch {
 public:
  static constexpr size_t kMost = 16;

  size_t size() const { return size_; }
  const Config& config(size_t i) const { return configs_[i]; }

  void add(const Config& config, std::span<const float> features) {
    for (size_t i = 0; i < features.size(); ++i) columns_[i][size_ / 4][size_ % 4] = features[i];
    configs_[size_++] = config;
  }

  // It is then empty again.
  std::array<float, kMost> costs(const CostModel& model) {
    std::array<float, kMost> sums{};
    for (const Tree& tree : model.trees) {
      Lanes<int32_t> leaves{};
      for (const auto [feature, above] : tree.levels) {
        for (size_t i = 0; i < kMost / 4; ++i)
          leaves[i] = 2 * leaves[i] - (columns_[feature][i] > above);
      }
      for (size_t i = 0; i < kMost; ++i) sums[i] += tree.leaves[leaves[i / 4][i % 4]];
    }
    size_ = 0;
    return sums;
  }

 private:
  template <class T>
  struct Four {
    using Type [[gnu::vector_size(4 * sizeof(T))]] = T;
  };
  template <class T>
  using Lanes = std::array<typename Four<T>::Type, kMost / 4>;

  std::array<Lanes<float>, Features::kMost> columns_{};
  std::array<Config, kMost> configs_{};
  size_t size_ = 0;
};

class Descent {
 public:
  Descent(const CostModel& model, const Variant& start, CallSize call_size,
          const DeviceInfo& device)
      : model_(model),
        call_size_(call_size),
        device_(device),
        tunables_(start.problem.family->tunables(start.problem, device)),
        best_(start) {
    list_features(start, call_size, device, tunables_, features_);
    if (!model.reads(features_)) refuse("{}", CostModel::kOtherFeatures);
    least_ = model.cost(features_.values());
  }

  Config run() {
    const std::vector<Group> groups = coupled();
    size_t in_vain = 0;
    for (size_t turn = 0; turn < kMostTurns && in_vain < groups.size(); ++turn) {
      Variant variant = best_;
      const Config before = variant.config;
      vary(variant, groups[turn % groups.size()]);
      judge();
      move_to_best();
      in_vain = best_.config == before ? in_vain + 1 : 1;
    }
    return best_.config;
  }

 private:
  using Group = std::vector<size_t>;

  std::vector<Group> coupled() const {
    const std::vector<std::string_view> named = best_.problem.family->coupled_tunables();
    const bool whole = named.empty() || device_.is_cpu();
    std::vector<Group> groups(whole ? 1 : named.size());
    for (size_t group = 0; group < groups.size(); ++group) {
      const auto names = split(whole ? "" : named[group]);
      for (size_t i = 0; i < tunables_.size(); ++i) {
        if (whole || index_of(tunables_[i].field.name, names)) groups[group].push_back(i);
      }
    }
    return groups;
  }

  void vary(Variant& variant, std::span<const size_t> group) {
    if (group.empty()) return consider(variant);
    if (!variant.problem.family->may_be_legal(variant, group.front(), device_)) return;
    for (const int value : tunables_[group.front()].values) {
      variant.config[group.front()] = value;
      vary(variant, group.subspan(1));
    }
  }

  void consider(const Variant& variant) {
    if (variant.problem.family->conflict(variant, device_)) return;
    list_features(variant, call_size_, device_, tunables_, features_);
    batch_.add(variant.config, features_.values());
    if (batch_.size() == Batch::kMost) judge();
  }

  void judge() {
    const size_t count = batch_.size();
    const auto costs = batch_.costs(model_);
    for (size_t i = 0; i < count; ++i) candidates_.emplace_back(costs[i], batch_.config(i));
  }

  void move_to_best() {
    const size_t count = std::min(kFavourites, candidates_.size());
    std::ranges::partial_sort(candidates_, candidates_.begin() + static_cast<int>(count));
    for (const auto& [of_trees, config] : std::span(candidates_).first(count)) {
      if (of_trees > least_of_trees_ + kMargin || std::ranges::count(seen_, config) > 0) continue;
      seen_.push_back(config);
      list_features({best_.problem, config}, call_size_, device_, tunables_, features_);
      const double cost = model_.cost(features_.values(), of_trees);
      least_of_trees_ = std::min(least_of_trees_, of_trees);
      if (cost > least_ - kLeastGain) continue;
      least_ = cost;
      best_.config = config;
    }
    candidates_.clear();
  }

  const CostModel& model_;
  CallSize call_size_;
  const DeviceInfo& device_;
  std::vector<Tunable> tunables_;
  Features features_;
  Batch batch_;
  std::vector<std::pair<float, Config>> candidates_;  // of this turn, with the trees' costs
  std::vector<Config> seen_;                          // by the networks
  float least_of_trees_ = HUGE_VALF;
  Variant best_;
  double least_ = 0;
};

}  // namespace

bool CostModel::has_seen(std::string_view kind) const {
  return std::ranges::find(kinds, kind) != kinds.end();
}

bool CostModel::covers(const Problem& problem) const {
  const auto seen = [this](const std::string& kind) { return has_seen(kind); };
  return has_sizes(problem) && std::ranges::all_of(kinds_of(problem), seen);
}

bool CostModel::reads(const Features& listed) const {
  return std::ranges::equal(listed.names(), features);
}

double CostModel::cost(std::span<const float> values) const {
  float sum = 0;
  for (const Tree& tree : trees) sum += tree.leaves[tree.leaf_of(values)];
  return cost(values, sum);
}

double CostModel::cost(std::span<const float> values, double of_trees) const {
  if (networks.empty()) return of_trees;
  std::array<float, Features::kMost> inputs{};
  std::ranges::transform(values, inputs.begin(), Network::input_for);
  double sum = 0;
  for (const Network& network : networks) sum += network.run({inputs.data(), values.size()}).cost;
  return std::midpoint(of_trees, sum / static_cast<double>(networks.size()));
}

Estimate CostModel::estimate(const Problem& problem, CallSize call_size,
                             const DeviceInfo& device) const {
  if (!covers(problem)) return nullptr;
  const auto features_of =
      [=, tunables = problem.family->tunables(problem, device)](const Config& config) {
        Features listed;
        list_features({problem, config}, call_size, device, tunables, listed);
        return listed;
      };
  if (!reads(features_of(problem.family->heuristic(problem, call_size, device)))) return nullptr;
  return [this, features_of](const Config& config) { return cost(features_of(config).values()); };
}

std::optional<Config> CostModel::choose(const Problem& problem, CallSize call_size,
                                        const DeviceInfo& device) const {
  if (!covers(problem)) return std::nullopt;
  const Variant start{problem, problem.family->heuristic(problem, call_size, device)};
  return Descent(*this, start, call_size, device).run();
}

std::optional<Config> CostModel::choose_listed(const Problem& problem, CallSize call_size,
                                               const DeviceInfo& device) const {
  if (!covers(problem)) return std::nullopt;
  const Estimate cost_of = estimate(problem, call_size, device);
  if (!cost_of) refuse("{}", kOtherFeatures);
  std::optional<Config> best;
  double least = HUGE_VAL;
  for (const std::string& settings : choices) {
    try {
      const Config config = parse_config(settings, {problem}, device);
      if (const double its = cost_of(config); its < least)
        std::tie(least, best) = std::pair(its, config);
    } catch (const Failure&) {
      continue;  // It is not legal for this problem.
    }
  }
  return best;
}

std::vector<std::string> kinds_of(const Problem& problem) {
  std::vector<std::string> labels;
  for (const int* value = problem.values.data(); const Field& field : problem.family->fields()) {
    if (!field.labels.empty()) labels.push_back(field.spell(*value));
    ++value;
  }
  return labels;
}

void list_features(const Variant& variant, CallSize call_size, const DeviceInfo& device,
                   std::span<const Tunable> tunables, Features& features) {
  const Family& family = *variant.problem.family;
  features.clear();
  for (const int* value = variant.problem.values.data(); const Field& field : family.fields())
    features.add(field.name, *value++);
  features.add("volume", static_cast<int>(call_size));
  for (const int* value = variant.config.data(); const Tunable& tunable : tunables)
    features.add(tunable.field.name, *value++);
  if (!device.is_cpu()) family.add_gpu_features(variant, call_size, device, features);
}

}  // namespace smmforge
