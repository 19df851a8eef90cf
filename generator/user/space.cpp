#include "generator/user/space.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge::user {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kMostWordValues = 1000;

// Such text can stand in a #define and in a record as it is.
bool is_made_of(std::string_view word, std::string_view others) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return letter || (c >= '0' && c <= '9') || others.find(c) != std::string_view::npos;
  });
}

}  // namespace

Space::Space(std::string_view sizes, std::string_view tunables) {
  const auto size_names = split(sizes, " \t\r\n,");
  const auto lists = split(tunables, kBlanks);
  if (size_names.size() > Problem{}.values.size()) {
    refuse("a kernel may have {} sizes, but this one has {}", Problem{}.values.size(),
           size_names.size());
  }
  if (lists.size() > Config{}.size())
    refuse("a kernel may have {} tunables, but this one has {}", Config{}.size(), lists.size());
  double count = 1;
  for (const std::string_view list : lists) count *= 1.0 + std::ranges::count(list, ',');
  if (count > kMostConfigurations) {
    refuse("the tunables make {:.0f} configurations, but at most {} are allowed", count,
           kMostConfigurations);
  }
  for (const std::string_view name : size_names) sizes_.push_back({new_name(name)});
  for (const std::string_view list : lists) add_tunable(list);
}

std::string_view Space::new_name(std::string_view name) {
  if (!is_made_of(name, "_") || (name[0] >= '0' && name[0] <= '9'))
    refuse("'{:.40}' cannot name a size or a tunable, since it is no identifier", name);
  const auto has_it = [&](const Tunable& tunable) { return tunable.field.name == name; };
  if (std::ranges::count(sizes_, name, &Field::name) > 0 || std::ranges::any_of(tunables_, has_it))
    refuse("{} is named twice among the sizes and tunables", name);
  return words_.emplace_back(name);
}

void Space::add_tunable(std::string_view words) {
  const size_t equals = std::min(words.find('='), words.size());
  Tunable tunable{{new_name(words.substr(0, equals))}};
  const std::string_view name = tunable.field.name;
  const auto values = split(words.substr(std::min(equals + 1, words.size())), ",");
  if (values.empty()) refuse("the tunable {0} has no values; write it as {0}=1,2,4", name);
  const bool integers = std::ranges::all_of(
      values, [](std::string_view value) { return parse_number<int>(value).has_value(); });
  if (!integers && values.size() > kMostWordValues)
    refuse("{} may have {} values, since not all are integers", name, kMostWordValues);
  std::vector<std::string_view>& labels = labels_.emplace_back();
  std::unordered_map<int, int>& positions = positions_.emplace_back();
  for (const std::string_view word : values) {
    if (!is_made_of(word, "_.+-:"))
      refuse("'{:.40}' is no value for {}, which takes numbers and single words", word, name);
    const auto position = static_cast<int>(tunable.values.size());
    const int value =
        integers ? parse_number<int>(word).value_or(0) : index_of(word, labels).value_or(position);
    if (!positions.emplace(value, position).second) refuse("{} has the value {} twice", name, word);
    if (!integers) labels.emplace_back(words_.emplace_back(word));
    tunable.values.push_back(value);
  }
  tunable.field.labels = labels;
  count_ *= static_cast<int>(values.size());
  tunables_.push_back(std::move(tunable));
}

std::string Space::spelt_sizes() const {
  std::vector<std::string_view> names(sizes_.size());
  std::ranges::transform(sizes_, names.begin(), &Field::name);
  return joined(names, " ");
}

std::string Space::spelt_tunables() const {
  std::string all;
  for (const auto& [field, values] : tunables_) {
    all.append(all.empty() ? "" : " ").append(field.name);
    for (const int& value : values)
      all.append(&value == values.data() ? "=" : ",").append(field.spell(value));
  }
  return all;
}

Config Space::at(int number) const {
  Config config{};
  for (size_t i = tunables_.size(); i-- > 0;) {
    const std::vector<int>& values = tunables_[i].values;
    config[i] = values[number % values.size()];
    number /= static_cast<int>(values.size());
  }
  return config;
}

std::optional<int> Space::number_of(const Config& config) const {
  int number = 0;
  for (size_t i = 0; i < tunables_.size(); ++i) {
    const auto found = positions_[i].find(config[i]);
    if (found == positions_[i].end()) return std::nullopt;
    number = number * static_cast<int>(positions_[i].size()) + found->second;
  }
  return number;
}

}  // namespace smmforge::user
