#include "generator/core/cost_model.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge {
namespace {

// A first call waits for the choice.
constexpr int kMostSweeps = 3;
// A smaller gain is noise.
constexpr double kLeastGain = 0.002;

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
    for (size_t turn = 0; turn < kMostSweeps * groups.size() && in_vain < groups.size(); ++turn) {
      Variant variant = best_;
      const Config before = variant.config;
      vary(variant, groups[turn % groups.size()]);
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
      for (size_t i = 0; i < tunables_.size(); ++i) {
        if (whole || index_of(tunables_[i].field.name, split(named[group])))
          groups[group].push_back(i);
      }
    }
    return groups;
  }

  void vary(Variant& variant, std::span<const size_t> group) {
    if (group.empty()) return judge(variant);
    for (const int value : tunables_[group.front()].values) {
      variant.config[group.front()] = value;
      vary(variant, group.subspan(1));
    }
  }

  void judge(const Variant& variant) {
    if (variant.problem.family->conflict(variant, device_)) return;
    list_features(variant, call_size_, device_, tunables_, features_);
    const double cost = model_.cost(features_.values());
    if (cost > least_ - kLeastGain) return;
    least_ = cost;
    best_ = variant;
  }

  const CostModel& model_;
  CallSize call_size_;
  const DeviceInfo& device_;
  std::vector<Tunable> tunables_;
  Features features_;
  Variant best_;
  double least_ = 0;
};

}  // namespace

bool CostModel::has_seen(std::string_view kind) const {
  return std::ranges::find(kinds, kind) != kinds.end();
}

bool CostModel::reads(const Features& listed) const {
  return std::ranges::equal(listed.names(), features);
}

double CostModel::cost(std::span<const float> values) const {
  float sum = 0;
  for (const Tree& tree : trees) sum += tree.leaves[tree.leaf_of(values)];
  return sum;
}

std::optional<Config> CostModel::choose(const Problem& problem, CallSize call_size,
                                        const DeviceInfo& device) const {
  const auto seen = [this](const std::string& kind) { return has_seen(kind); };
  if (!has_sizes(problem) || !std::ranges::all_of(kinds_of(problem), seen)) return std::nullopt;
  const Variant start{problem, problem.family->heuristic(problem, call_size, device)};
  return Descent(*this, start, call_size, device).run();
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
