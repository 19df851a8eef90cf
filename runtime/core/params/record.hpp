// Tuned parameters, and the JSON files that hold them; see docs/formats.md.
#pragma once

#include <filesystem>
#include <utility>

#include "generator/core/family.hpp"

namespace smmforge {

inline constexpr int kParameterFormat = 1;

// Names and values as text, so that a record of an unknown family survives import and export.
using Named = std::vector<std::pair<std::string, std::string>>;

struct Record {
  std::string family;
  Named problem;
  std::string device;
  int arch = 0;
  std::string call_size;  // empty for both
  Named params;
  double seconds = 0;

  // What it was measured with.
  std::string workload;
  std::string compiler;
  std::string templates;
  double flops = 0;
  double bytes = 0;
  double heuristic_seconds = 0;

  bool operator==(const Record&) const = default;
};

Record record_of(const Variant& variant, CallSize call_size, const DeviceInfo& device);

// Both refuse what the family does not know. A tunable, or a labelled field, that the record lacks
// takes its first value.
Problem problem_in(const Record& record);
Config config_in(const Record& record, const Problem& problem, const DeviceInfo& device);

// Of the family's own templates.
std::string template_hash(const Family& family);

// "name=value,name=value"
std::string spelt(const Named& values);

// `origin` names the text in a refusal.
std::vector<Record> parse_records(std::string_view json, const std::string& origin);
std::vector<Record> read_records(const std::filesystem::path& file);
std::string format_records(std::span<const Record> records);

}  // namespace smmforge
