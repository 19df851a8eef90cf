// Ranks the configurations of a problem that nobody has tuned. `smmforge fit` makes one from
// trials.
#pragma once

#include <functional>

#include "generator/core/family.hpp"
#include "generator/core/network.hpp"

namespace smmforge {

// Every node of a level asks the same question, so a tree is read without a branch.
struct Tree {
  static constexpr size_t kMostLevels = 8;

  struct Question {
    int feature;
    float above;
  };

  std::vector<Question> levels;
  std::vector<float> leaves;  // the answers are the bits of the index, the first one highest

  size_t leaf_of(std::span<const float> features) const {
    size_t leaf = 0;
    for (const Question& each : levels)
      leaf = 2 * leaf + (features[each.feature] > each.above ? 1 : 0);
    return leaf;
  }
};

// The logarithm of the time of a configuration of one problem, up to a constant.
using Estimate = std::function<double(const Config&)>;

struct CostModel {
  static constexpr std::string_view kOtherFeatures =
      "it was fitted to other features than this release has; run `smmforge fit` again";

  std::vector<std::string> features;
  std::vector<std::string> kinds;  // of the problems that it was fitted to; see kinds_of
  std::vector<Tree> trees;
  std::vector<Network> networks;  // they err elsewhere than trees do. There may be none

  // What it was fitted to, so that a later fit can be judged against it on other trials.
  std::string basis = {};                  // such as "240 trials of 8 problems"
  std::vector<std::string> searches = {};  // a hash of each; older models list none

  // A user's kernel may hang or be wrong in a configuration that nobody has checked. So its model
  // chooses only among these, which were right in every trial.
  std::vector<std::string> choices = {};

  bool has_seen(std::string_view kind) const;
  bool covers(const Problem& problem) const;
  bool reads(const Features& listed) const;

  // The logarithm of the time, but for a constant that depends on the problem and its workload.
  // For a route, that of its time over the plain rule's.
  double cost(std::span<const float> values) const;

  // The same, where the trees' sum is known.
  double cost(std::span<const float> values, double of_trees) const;

  // It refers to this model, and is empty unless that can choose for the problem.
  Estimate estimate(const Problem& problem, CallSize call_size, const DeviceInfo& device) const;

  // Goes downhill from the family's rule, a few coupled tunables at a time. Nothing for a problem
  // of another kind. Fails if the family's features are no longer those of the fit.
  std::optional<Config> choose(const Problem& problem, CallSize call_size,
                               const DeviceInfo& device) const;

  // Returns the best of the `choices` that are legal, if there is one. It fails as choose() does.
  std::optional<Config> choose_listed(const Problem& problem, CallSize call_size,
                                      const DeviceInfo& device) const;
};

// The labelled fields, such as "f64", "transposed" and "atomic".
std::vector<std::string> kinds_of(const Problem& problem);

// The problem's fields, the size of call, the tunables, and what the family adds.
void list_features(const Variant& variant, CallSize call_size, const DeviceInfo& device,
                   std::span<const Tunable> tunables, Features& features);

}  // namespace smmforge
