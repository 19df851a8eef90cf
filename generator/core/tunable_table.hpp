// A family's tunables, each declared in one row. Its name in records, its values, its place in a
// Config and its text in a kernel's source all follow from that row.
#pragma once

#include <algorithm>
#include <cctype>

#include "generator/core/error.hpp"
#include "generator/core/family.hpp"

namespace smmforge {

// Whether a tunable is a part of the kernel's source, or only shapes the launch.
enum class Binding { kCompiled, kAtLaunch };

// `Tuning` is the struct of the template's constants. A tunable is a member of it, with the same
// name. One with labels is an enum: the label "mma8" of "math" is Math::kMma8.
template <class Shape, class Tuning>
class TunableTable {
 public:
  // The values offered for a problem. The first is the default.
  using Offer = std::vector<int> (*)(const Shape& shape, const DeviceInfo& device);

  struct Row {
    Field field;
    Offer offer;
    Binding binding;
    int (*get)(const Tuning& tuning);
    void (*set)(Tuning& tuning, int value);
  };

  template <auto Member>
  static constexpr Row row(Field field, Offer offer, Binding binding = Binding::kCompiled) {
    return {field, offer, binding, [](const Tuning& t) { return static_cast<int>(t.*Member); },
            [](Tuning& t, int value) {
              t.*Member = static_cast<std::remove_reference_t<decltype(t.*Member)>>(value);
            }};
  }

  // The rows are in the order of the members, or the kernel does not compile.
  explicit constexpr TunableTable(std::span<const Row> rows) : rows_(rows) {}

  std::vector<Tunable> offered(const Shape& shape, const DeviceInfo& device) const {
    std::vector<Tunable> tunables;
    for (const Row& each : rows_) tunables.push_back({each.field, each.offer(shape, device)});
    return tunables;
  }

  Tuning tuning(const Config& config) const {
    Tuning made{};
    const size_t count = rows_.size();
    // Where the rows are known this leaves plain stores, which a model's search needs.
#pragma GCC unroll 16
    for (size_t i = 0; i < count; ++i) rows_[i].set(made, config[i]);
    return made;
  }

  Config config(const Tuning& tuning) const {
    Config made{};
    for (size_t i = 0; i < rows_.size(); ++i) made.at(i) = rows_[i].get(tuning);
    return made;
  }

  // Whether this tunable is one of the first `assigned`; see Family::may_be_legal.
  constexpr bool is_among(std::string_view name, size_t assigned) const {
    return std::ranges::any_of(rows_.first(assigned),
                               [=](const Row& each) { return each.field.name == name; });
  }

  // ", .name = value" for each that is compiled in, a few to a line.
  std::string initialisers(const Tuning& tuning) const {
    std::string all;
    int count = 0;
    for (const Row& each : rows_) {
      if (each.binding != Binding::kCompiled) continue;
      all += text(",{}.{} = {}", count++ % 5 == 0 ? "\n      " : " ", each.field.name,
                  in_source(each.field, each.get(tuning)));
    }
    return all;
  }

  static std::string in_source(const Field& field, int value) {
    const auto capitalised = [](std::string word) {
      word[0] = static_cast<char>(std::toupper(word[0]));
      return word;
    };
    if (field.labels.empty()) return field.spell(value);
    return text("{}::k{}", capitalised(std::string(field.name)), capitalised(field.spell(value)));
  }

 private:
  std::span<const Row> rows_;
};

}  // namespace smmforge
