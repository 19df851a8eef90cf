#include "tuning/fit/ages.hpp"

namespace smmforge {

std::vector<SampleGroup> marked_by_age(std::span<const SampleGroup* const> current,
                                       std::span<const SampleGroup* const> older) {
  std::vector<SampleGroup> marked;
  for (const auto& [groups, mark] : {std::pair(current, 0.0F), std::pair(older, 1.0F)}) {
    for (const SampleGroup* group : groups) {
      for (Sample& sample : marked.emplace_back(*group)) sample.features.push_back(mark);
    }
  }
  return marked;
}

// A current trial's mark is 0. So it is above no threshold, and adds nothing to a network's sums.
void remove_age_mark(CostModel& model) {
  constexpr Tree::Question kNever{0, 1e30F};
  const auto mark = std::ssize(model.features);
  for (Tree& tree : model.trees) {
    for (Tree::Question& question : tree.levels) {
      if (question.feature == mark) question = kNever;
    }
  }
  for (Network& network : model.networks) {
    const auto row = network.weights.begin() + mark * ptrdiff_t{Network::kFirst};
    network.weights.erase(row, row + Network::kFirst);
  }
}

}  // namespace smmforge
