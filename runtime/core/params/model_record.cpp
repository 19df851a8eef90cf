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
constexpr size_t kMostNetworks = 16;
constexpr double kUnit = 1e-5;  // of leaves and weights

std::string_view value_in(const Named& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &Named::value_type::first);
  if (found == values.end()) refuse("the model has no '{}'", name);
  return found->second;
}

std::vector<std::string> words_in(const Named& values, std::string_view name) {
  const auto words = split(value_in(values, name), " /");
  return {words.begin(), words.end()};
}

std::string in_units(const std::vector<float>& values) {
  std::string words;
  for (const float value : values) words += text(" {}", std::lround(value / kUnit));
  return words;
}

std::string words_of(const Tree& tree) {
  std::string words;
  for (const auto& [feature, above] : tree.levels) words += text("{} {} ", feature, above);
  return words + ':' + in_units(tree.leaves);
}

template <class Number>
Number number_in(std::string_view word) {
  const auto number = parse_number<Number>(word);
  if (!number) refuse("the model has '{:.20}' for a number", word);
  return *number;
}

std::vector<float> from_units(const std::vector<std::string_view>& words) {
  std::vector<float> values(words.size());
  std::ranges::transform(words, values.begin(), [](std::string_view word) {
    return static_cast<float>(number_in<int>(word) * kUnit);
  });
  return values;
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
  tree.leaves = from_units(leaves);
  return tree;
}

Network network_in(std::string_view words, size_t features) {
  Network network{from_units(split(words, " "))};
  if (network.weights.size() != Network::size_for(features)) {
    refuse("a network of the model has {} weights, but needs {}", network.weights.size(),
           Network::size_for(features));
  }
  return network;
}

}  // namespace

Record record_of(const CostModel& model, const Record& subject) {
  std::vector<std::string> trees(model.trees.size());
  std::ranges::transform(model.trees, trees.begin(),
                         [](const Tree& tree) { return words_of(tree); });
  std::vector<std::string> networks(model.networks.size());
  std::ranges::transform(model.networks, networks.begin(),
                         [](const Network& network) { return in_units(network.weights); });
  Record record{.family = "model",
                .problem = {{"of", subject.family}},
                .device = subject.device,
                .arch = subject.arch,
                .params = {{"kinds", joined(model.kinds, " ")},
                           {"features", joined(model.features, " ")},
                           {"trees", joined(trees, ";")}},
                .workload = model.basis,
                .compiler = subject.compiler,
                .templates = subject.templates};
  if (!networks.empty()) record.params.emplace_back("networks", joined(networks, ";"));
  if (!model.choices.empty()) record.params.emplace_back("choices", joined(model.choices, " "));
  if (!model.searches.empty()) record.params.emplace_back("searches", joined(model.searches, " "));
  return record;
}

std::string_view modelled_family(const Record& record) {
  const std::string_view name = value_in(record.problem, "of");
  if (name == kRoutes) return kRoutes;
  if (is_users(name)) return name;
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
  const auto has = [&](std::string_view name) {
    return std::ranges::count(record.params, name, &Named::value_type::first) > 0;
  };
  model.basis = record.workload;
  if (has("choices")) model.choices = words_in(record.params, "choices");
  if (has("searches")) model.searches = words_in(record.params, "searches");
  if (!has("networks")) return model;
  const auto networks = split(value_in(record.params, "networks"), ";");
  if (networks.size() > kMostNetworks) refuse("the model has more than {} networks", kMostNetworks);
  for (const std::string_view network : networks)
    model.networks.push_back(network_in(network, model.features.size()));
  return model;
}

}  // namespace smmforge
