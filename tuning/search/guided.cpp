// Proposes the candidate with the largest expected improvement under a Gaussian process model of
// the logarithm of the time.
//
// Two configurations are alike to the degree that their tunables are. The prior is a cost model's
// estimate, or else says that the further from the first start, the slower. A candidate that is
// still out counts as measured at its predicted value, which lowers the uncertainty near it and so
// spreads a batch out.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tuning/search/strategy.hpp"

namespace smmforge {
namespace {

constexpr size_t kMostPoints = 300;
constexpr double kPriorSlope = 0.03;  // per unit of difference
constexpr double kLength = 6;
constexpr double kSpread = 0.12;
constexpr double kNoise = 0.015;
constexpr double kWorst = 0.35;  // how bad a time is matters little beyond this

double difference(const Config& x, const Config& y) {
  double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (x[i] == y[i]) continue;
    const auto [low, high] = std::minmax(x[i], y[i]);
    sum += low > 0 ? std::min(1.0, 1.6 * (high - low) / high) : 1;
  }
  return sum;
}

class Guided final : public Strategy {
 public:
  Guided(std::vector<Config> space, const std::vector<Config>& starts, const Estimate& estimate)
      : space_(std::move(space)),
        starts_(starts),
        variances_(space_.size(), kSpread * kSpread),
        taken_(space_.size()) {
    const double at_start = estimate ? estimate(starts[0]) : 0;
    for (const Config& config : space_) {
      priors_.push_back(estimate ? std::min(estimate(config) - at_start, kWorst)
                                 : kPriorSlope * difference(config, starts[0]));
    }
  }

  std::optional<Config> propose() override {
    for (const Config& start : starts_) {
      if (const size_t index = index_of(start); index < space_.size() && !taken_[index])
        return take(index);
    }
    if (points_.size() >= std::min(kMostPoints, space_.size())) return std::nullopt;
    if (points_.empty()) return take(std::ranges::min_element(priors_) - priors_.begin());
    const std::vector<double> means = predict();
    double best = means[points_.front().index];
    for (const Point& point : points_) best = std::min(best, means[point.index]);
    std::pair<double, size_t> choice{-1, 0};
    for (size_t i = 0; i < space_.size(); ++i) {
      if (taken_[i]) continue;
      const double deviation = std::sqrt(std::max(variances_[i], 1e-12));
      const double z = (best - means[i]) / deviation;
      const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
      choice = std::max(choice,
                        {deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density), i});
    }
    return take(choice.second);
  }

  void hear(const Config& config, double seconds) override {
    const size_t index = index_of(config);
    if (index == space_.size() || (!taken_[index] && points_.size() >= kMostPoints)) return;
    if (!taken_[index]) take(index);
    std::ranges::find(points_, index, &Point::index)->value =
        seconds > 0 ? std::log(seconds) : HUGE_VAL;
  }

 private:
  // `column` is this point's column of the Cholesky factor, continued over the whole space.
  struct Point {
    size_t index;
    double diagonal;
    std::vector<double> column;
    std::optional<double> value;
  };

  size_t index_of(const Config& config) const {
    return std::ranges::find(space_, config) - space_.begin();
  }

  Config take(size_t index) {
    Point point{index, std::sqrt(std::max(variances_[index], 0.0) + kNoise * kNoise), {}, {}};
    for (const Config& config : space_) {
      point.column.push_back(kSpread * kSpread *
                             std::exp(-difference(config, space_[index]) / kLength));
    }
    for (const Point& earlier : points_) {
      for (size_t i = 0; i < space_.size(); ++i)
        point.column[i] -= earlier.column[i] * earlier.column[index];
    }
    for (size_t i = 0; i < space_.size(); ++i) {
      point.column[i] /= point.diagonal;
      variances_[i] -= point.column[i] * point.column[i];
    }
    points_.push_back(std::move(point));
    taken_[index] = true;
    return space_[index];
  }

  // Relative to the best time so far.
  std::vector<double> predict() const {
    double best = HUGE_VAL;
    for (const Point& point : points_) best = std::min(best, point.value.value_or(HUGE_VAL));
    std::vector<double> means = priors_;
    for (const Point& point : points_) {
      if (!point.value) continue;
      const double value =
          *point.value == HUGE_VAL ? kWorst : std::min(*point.value - best, kWorst);
      const double surprise = (value - means[point.index]) / point.diagonal;
      for (size_t i = 0; i < means.size(); ++i) means[i] += surprise * point.column[i];
    }
    return means;
  }

  std::vector<Config> space_;
  std::vector<Config> starts_;
  std::vector<double> priors_;
  std::vector<double> variances_;
  std::vector<bool> taken_;
  std::vector<Point> points_;
};

}  // namespace

std::unique_ptr<Strategy> make_guided(std::vector<Config> space, const std::vector<Config>& starts,
                                      const Estimate& estimate) {
  return std::make_unique<Guided>(std::move(space), starts, estimate);
}

}  // namespace smmforge
