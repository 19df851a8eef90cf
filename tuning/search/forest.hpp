// A forest of extremely randomised regression trees (Geurts, Ernst and Wehenkel, 2006). It is
// quick enough to fit again after every few trials.
#pragma once

#include <span>
#include <vector>

#include "tuning/data/array.hpp"

namespace smmforge {

class Forest {
 public:
  struct Example {
    std::vector<float> features;
    float target;
  };

  struct Prediction {
    float mean;
    float deviation;  // This says how far the trees disagree.
  };

  // There is at least one example.
  Forest(std::span<const Example> examples, Random& random);

  Prediction predict(std::span<const float> features) const;

 private:
  // A leaf has no feature, and holds its mean as its value. A split's children are side by side.
  struct Node {
    int feature = -1;
    float value = 0;
    int children = 0;
  };

  void grow(int node, std::span<const Example*> examples, Random& random);

  std::vector<Node> nodes_;  // The roots come first.
};

}  // namespace smmforge
