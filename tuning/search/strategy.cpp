#include "tuning/search/strategy.hpp"

#include <set>

#include "tuning/data/array.hpp"

namespace smmforge {
namespace {

class InOrder final : public Strategy {
 public:
  explicit InOrder(std::vector<Config> order) : order_(std::move(order)) {}

  std::optional<Config> propose() override {
    for (; next_ < order_.size(); ++next_) {
      if (seen_.insert(order_[next_]).second) return order_[next_];
    }
    return std::nullopt;
  }

  void hear(const Config& config, double /*seconds*/) override { seen_.insert(config); }

 private:
  std::vector<Config> order_;
  size_t next_ = 0;
  std::set<Config> seen_;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, std::vector<Config> space,
                                        const std::vector<Config>& starts, const Estimate& estimate,
                                        uint64_t seed, bool good_start) {
  if (kind == StrategyKind::kGuided && !good_start)
    return make_exploring(std::move(space), starts, estimate, seed);
  if (kind != StrategyKind::kExhaustive) Random(seed).shuffle(space);
  if (kind == StrategyKind::kGuided) return make_guided(std::move(space), starts, estimate);
  space.insert(space.begin(), starts.begin(), starts.end());
  return std::make_unique<InOrder>(std::move(space));
}

}  // namespace smmforge
