#include "runtime/core/params/record.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/words.hpp"
#include "generator/families.hpp"
#include "generator/user/family.hpp"
#include "runtime/core/cache/disk_cache.hpp"

namespace smmforge {
namespace {

std::optional<int> value_of(const Field& field, const Named& values) {
  const auto found = std::ranges::find(values, field.name, &Named::value_type::first);
  if (found == values.end()) return std::nullopt;
  const auto value = field.parse(found->second);
  if (!value) refuse("'{}' is no value for {}", found->second, field.name);
  return value;
}

// A record that was written by hand may lack the list of tunables.
const Family* family_in(const Record& record) {
  if (!is_users(record.family)) return family_named(record.family);
  std::string sizes;
  for (const auto& [name, value] : record.problem) sizes += name + ' ';
  std::string tunables = record.tunables;
  if (tunables.empty()) std::ranges::replace(tunables = spelt(record.params), ',', ' ');
  return &user::recorded_family(record.family, sizes, tunables);
}

}  // namespace

Record record_of(const Variant& variant, CallSize call_size, const DeviceInfo& device) {
  const Family& family = *variant.problem.family;
  Record record;
  record.family = family.name();
  for (const Field& field : family.fields()) {
    record.problem.emplace_back(field.name,
                                field.spell(variant.problem.values[record.problem.size()]));
  }
  record.device = device.name;
  record.arch = device.arch;
  record.call_size = kCallSizeNames.at(static_cast<int>(call_size));
  for (const auto& [field, values] : family.tunables(variant.problem, device)) {
    record.params.emplace_back(field.name, field.spell(variant.config[record.params.size()]));
  }
  record.templates = template_hash(family);
  if (const user::UserFamily* users = user::family_of(variant.problem))
    record.tunables = users->space().spelt_tunables();
  return record;
}

Problem problem_in(const Record& record) {
  Problem problem{family_in(record)};
  if (problem.family == nullptr) refuse("there is no family '{}'", record.family);
  for (const auto& given : record.problem) {
    if (std::ranges::count(problem.family->fields(), given.first, &Field::name) == 0)
      refuse("'{}' is no key of a problem of {}", given.first, record.family);
  }
  size_t i = 0;
  for (const Field& field : problem.family->fields()) {
    const int value = value_of(field, record.problem).value_or(field.labels.empty() ? -1 : 0);
    if (value < 0) refuse("the problem has no {}", field.name);
    problem.values[i++] = value;
  }
  return problem;
}

Config config_in(const Record& record, const Problem& problem, const DeviceInfo& device) {
  return config_in(spelt(record.params), problem, device);
}

Config config_in(std::string_view params, const Problem& problem, const DeviceInfo& device) {
  Variant defaults{problem};
  size_t i = 0;
  for (const Tunable& tunable : problem.family->tunables(problem, device)) {
    defaults.config[i++] = tunable.values.front();
  }
  return parse_config(params, defaults, device);
}

std::string template_hash(const Family& family) {
  const user::UserFamily* users = user::family_of({&family});
  if (users == nullptr) return digest(code_of(family)).substr(0, 12);
  std::string all = text("{} {} |", users->source().hash, users->space().spelt_sizes());
  for (const Tunable& tunable : users->space().tunables()) all += text(" {}", tunable.field.name);
  return digest(all).substr(0, 12);
}

std::string spelt(const Named& values) {
  std::string all;
  for (const auto& [name, value] : values)
    all.append(all.empty() ? "" : ",").append(name).append("=").append(value);
  return all;
}

}  // namespace smmforge
