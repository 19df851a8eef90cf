#include "tuning/search/forest.hpp"

#include <algorithm>
#include <cmath>

namespace smmforge {
namespace {

constexpr int kForestTrees = 16;
constexpr int kSplitsTried = 8;

}  // namespace

Forest::Forest(std::span<const Example> examples, Random& random) : nodes_(kForestTrees) {
  std::vector<const Example*> all;
  for (const Example& example : examples) all.push_back(&example);
  for (int root = 0; root < kForestTrees; ++root) grow(root, all, random);
}

void Forest::grow(int node, std::span<const Example*> examples, Random& random) {
  const auto count = static_cast<float>(examples.size());
  float sum = 0;
  for (const Example* example : examples) sum += example->target;
  Node best{.value = sum / count};
  float most_gain = 1e-7F;
  const size_t features = examples[0]->features.size();
  // Cutting between two random examples puts the cuts where the trials are.
  for (int tried = 0, draws = 0; count > 1 && tried < kSplitsTried && draws < 8 * kSplitsTried;
       ++draws) {
    const int feature = random.below(static_cast<int64_t>(features));
    const float one = examples[random.below(std::ssize(examples))]->features[feature];
    const float other = examples[random.below(std::ssize(examples))]->features[feature];
    const float cut = one + (other - one) * static_cast<float>(1 + random.below(15)) / 16;
    if (one == other) continue;
    ++tried;
    float low_sum = 0;
    float low_count = 0;
    for (const Example* example : examples) {
      const float is_low = example->features[feature] <= cut ? 1 : 0;
      low_sum += is_low * example->target;
      low_count += is_low;
    }
    if (low_count == 0 || low_count == count) continue;
    const float excess = low_sum - sum * low_count / count;
    const float gain = excess * excess * count / (low_count * (count - low_count));
    if (gain <= most_gain) continue;
    most_gain = gain;
    best = {feature, cut, static_cast<int>(nodes_.size())};
  }
  nodes_[node] = best;
  if (best.feature < 0) return;
  nodes_.resize(nodes_.size() + 2);
  const auto high = std::partition(examples.begin(), examples.end(), [&](const Example* each) {
    return each->features[best.feature] <= best.value;
  });
  grow(best.children, examples.first(high - examples.begin()), random);
  grow(best.children + 1, examples.last(examples.end() - high), random);
}

Forest::Prediction Forest::predict(std::span<const float> features) const {
  float sum = 0;
  float squares = 0;
  for (int root = 0; root < kForestTrees; ++root) {
    const Node* node = &nodes_[root];
    while (node->feature >= 0)
      node = &nodes_[node->children + (features[node->feature] > node->value ? 1 : 0)];
    sum += node->value;
    squares += node->value * node->value;
  }
  const float mean = sum / kForestTrees;
  return {mean, std::sqrt(std::max(0.0F, squares / kForestTrees - mean * mean))};
}

}  // namespace smmforge
