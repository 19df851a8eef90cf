// Records to and from JSON.
#include <nlohmann/json.hpp>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kLargestParameterFile = size_t{64} << 20;

// Copying a value recurses, so deep nesting would overflow the stack.
void check_depth(std::string_view json) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < json.size(); i += json[i] == '\\' ? 2 : 1) {
    quoted = quoted != (json[i] == '"');
    if (quoted) continue;
    if (json[i] == ']' || json[i] == '}') --depth;
    if ((json[i] == '[' || json[i] == '{') && ++depth > kDeepest)
      refuse("values are nested more than {} deep", kDeepest);
  }
}

Named named_in(const Json& record, const char* key) {
  if (!record.at(key).is_object()) refuse("{} is not an object", key);
  Named values;
  for (const auto& [name, value] : record.at(key).items()) {
    if (!value.is_string() && !value.is_number_integer())
      refuse("{} is no word or whole number", name);
    values.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return values;
}

Json object_of(const Named& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) {
    const auto number = parse_number<int64_t>(value);
    object[name] = number ? Json(*number) : Json(value);
  }
  return object;
}

// Calls visit(key, member) for the members that a record may lack.
template <class AnyRecord, class Visit>
void each_optional(AnyRecord& r, const Visit& visit) {
  visit("arch", r.arch);
  visit("volume", r.call_size);
  visit("seconds", r.seconds);
  visit("heuristic_seconds", r.heuristic_seconds);
  visit("flops", r.flops);
  visit("bytes", r.bytes);
  visit("workload", r.workload);
  visit("compiler", r.compiler);
  visit("templates", r.templates);
}

Record record_in(const Json& json) {
  Record record;
  json.at("family").get_to(record.family);
  json.at("device").get_to(record.device);
  record.problem = named_in(json, "problem");
  record.params = named_in(json, "params");
  each_optional(record, [&](const char* key, auto& member) { member = json.value(key, member); });
  return record;
}

}  // namespace

std::vector<Record> parse_records(std::string_view json, const std::string& origin) {
  std::vector<Record> records;
  bool inside = false;
  try {
    check_depth(json);
    const Json file = Json::parse(json);
    if (!file.is_object()) refuse("this is not one of smmforge's parameter files");
    if (const auto format = file.at("format").get<int64_t>(); format != kParameterFormat) {
      refuse("format {} needs another smmforge; this one reads {}", format, kParameterFormat);
    }
    if (!file.at("records").is_array()) refuse("records is not an array");
    inside = true;
    for (const Json& record : file.at("records")) records.push_back(record_in(record));
  } catch (const std::exception& error) {
    refuse("{}: {}{}", origin, inside ? text("record {}: ", records.size() + 1) : "", error.what());
  }
  return records;
}

std::vector<Record> read_records(const std::filesystem::path& file) {
  return parse_records(read_file(file, kLargestParameterFile), file.string());
}

std::string format_records(std::span<const Record> records) {
  std::vector<std::string> lines;
  for (const Record& record : records) {
    Json json{{"family", record.family},
              {"problem", object_of(record.problem)},
              {"device", record.device},
              {"params", object_of(record.params)}};
    each_optional(record, [&]<class T>(const char* key, const T& member) {
      if (member != T{}) json[key] = member;
    });
    lines.push_back(json.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  return text("{{\"format\": {}, \"records\": [\n{}\n]}}\n", kParameterFormat,
              joined(lines, ",\n"));
}

}  // namespace smmforge
