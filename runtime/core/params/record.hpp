// Tuned parameters, and the JSON files that hold them; see docs/formats.md.
#pragma once

#include <filesystem>
#include <functional>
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

  // For a user's kernel this lists the tunables with their values, so that the record and its
  // trials can be read without the kernel.
  std::string tunables;

  // Keys that this release does not know, and impossible numbers, each with its JSON.
  Named unread;

  bool operator==(const Record&) const = default;
};

Record record_of(const Variant& variant, CallSize call_size, const DeviceInfo& device);

// These refuse what the family does not know. A tunable, or a labelled field, that the record lacks
// takes its first value.
Problem problem_in(const Record& record);
Config config_in(const Record& record, const Problem& problem, const DeviceInfo& device);
Config config_in(std::string_view params, const Problem& problem, const DeviceInfo& device);

inline bool is_users(std::string_view family) { return family.starts_with("user:"); }

// Of all that the family's kernels include. Comments and white space do not count.
std::string template_hash(const Family& family);

// "name=value,name=value"
std::string spelt(const Named& values);

// Takes them out of `unread`. True if the record's own time was one.
bool drop_impossible_numbers(Record& record);

// A record at a time, so that a large file needs little memory. `origin` names the text in a
// refusal, which may come after some records were visited.
using RecordVisit = std::function<void(Record&&)>;
void parse_records(std::string_view json, const std::string& origin, const RecordVisit& visit);
std::vector<Record> parse_records(std::string_view json, const std::string& origin);

// A user's file. One warning names the first family, key or value that this release does not know.
void read_records(const std::filesystem::path& file, const RecordVisit& visit);
std::vector<Record> read_records(const std::filesystem::path& file);

std::string format_record(const Record& record);
std::string format_records(std::span<const Record> records);

}  // namespace smmforge
