#include "generator/core/cost_model.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge {
namespace {

// A first call waits for the choice.
constexpr int kMostCandidates = 600;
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
    for (size_t turn = 0; judged_ < kMostCandidates && in_vain < groups.size(); ++turn) {
      Variant variant = best_;
      const Config before = variant.config;
      vary(variant, groups[turn % groups.size()]);
      judge();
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
    if (group.empty()) return consider(variant);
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
    for (size_t i = 0; i < count; ++i, ++judged_) {
      if (costs[i] > least_ - kLeastGain) continue;
      least_ = costs[i];
      best_.config = batch_.config(i);
    }
  }

  const CostModel& model_;
  CallSize call_size_;
  const DeviceInfo& device_;
  std::vector<Tunable> tunables_;
  Features features_;
  Batch batch_;
  int judged_ = 0;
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
