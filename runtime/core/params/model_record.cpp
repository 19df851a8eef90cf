#include "runtime/core/params/model_record.hpp"

#include <algorithm>
#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/families.hpp"
#include "runtime/core/cache/disk_cache.hpp"

namespace smmforge {
namespace {

constexpr size_t kMostTrees = 10'000;
constexpr double kLeafUnit = 1e-5;

std::string_view value_in(const Named& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &Named::value_type::first);
  if (found == values.end()) refuse("the model has no '{}'", name);
  return found->second;
}

std::vector<std::string> words_in(const Named& values, std::string_view name) {
  const auto words = split(value_in(values, name), " /");
  return {words.begin(), words.end()};
}

std::string words_of(const Tree& tree) {
  std::string words;
  for (const auto& [feature, above] : tree.levels) words += text("{} {} ", feature, above);
  words += ':';
  for (const float leaf : tree.leaves) words += text(" {}", std::lround(leaf / kLeafUnit));
  return words;
}

template <class Number>
Number number_in(std::string_view word) {
  const auto number = parse_number<Number>(word);
  if (!number) refuse("a tree of the model has '{:.20}' for a number", word);
  return *number;
}

Tree tree_in(std::string_view words, size_t features) {
  const size_t colon = std::min(words.find(':'), words.size());
  const auto levels = split(words.substr(0, colon), " ");
  const auto leaves = split(words.substr(colon), ": ");
  if (levels.size() % 2 != 0 || levels.size() > 2 * Tree::kMostLevels ||
      leaves.size() != size_t{1} << levels.size() / 2) {
    refuse("a tree of the model does not have a leaf for each answer");
  }
  Tree tree;
  for (size_t i = 0; i < levels.size(); i += 2) {
    tree.levels.push_back({number_in<int>(levels[i]), number_in<float>(levels[i + 1])});
    if (static_cast<size_t>(tree.levels.back().feature) >= features)
      refuse("a tree of the model asks for feature {} of {}", levels[i], features);
  }
  for (const std::string_view leaf : leaves)
    tree.leaves.push_back(static_cast<float>(number_in<int>(leaf) * kLeafUnit));
  return tree;
}

}  // namespace

Record record_of(const CostModel& model, const Record& subject) {
  std::vector<std::string> trees(model.trees.size());
  std::ranges::transform(model.trees, trees.begin(),
                         [](const Tree& tree) { return words_of(tree); });
  return {.family = "model",
          .problem = {{"of", subject.family}},
          .device = subject.device,
          .arch = subject.arch,
          .params = {{"kinds", joined(model.kinds, " ")},
                     {"features", joined(model.features, " ")},
                     {"trees", joined(trees, ";")}},
          .compiler = subject.compiler,
          .templates = subject.templates};
}

std::string_view modelled_family(const Record& record) {
  const std::string_view name = value_in(record.problem, "of");
  if (name == kRoutes) return kRoutes;
  const Family* family = family_named(name);
  if (family == nullptr) refuse("there is no family '{}'", name);
  return family->name();
}

std::string hash_for(std::string_view family) {
  if (family == kRoutes)
    return digest(hash_for("smm") + hash_for("patch") + hash_for("blockwise")).substr(0, 12);
  const Family* known = family_named(family);
  return known == nullptr ? "" : template_hash(*known);
}

CostModel model_in(const Record& record) {
  CostModel model{words_in(record.params, "features"), words_in(record.params, "kinds")};
  const auto trees = split(value_in(record.params, "trees"), ";");
  if (trees.size() > kMostTrees) refuse("the model has more than {} trees", kMostTrees);
  for (const std::string_view tree : trees)
    model.trees.push_back(tree_in(tree, model.features.size()));
  return model;
}

}  // namespace smmforge
