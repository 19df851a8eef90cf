// Gives bytes to one of the file readers, for the fuzzer and for the test of what it has found.
#pragma once

#include <filesystem>
#include <fstream>

#include "generator/core/error.hpp"
#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tuning/readers/input.hpp"

namespace smmforge::test {

// A reader is named by the extension of its files, and so are their folders in tests/fuzz/corpus.
// Returns whether the bytes were accepted. Anything but a refusal is thrown.
inline bool feed_reader(const std::string& reader, std::string_view bytes,
                        const std::filesystem::path& folder) try {
  const std::filesystem::path file = folder / ("input." + reader);
  std::ofstream(file, std::ios::binary) << bytes;
  if (reader == "kernel") return DiskCache({.cache_dir = folder}).load("input").has_value();
  if (reader != "params") {
    read_input(file).products();
    return true;
  }
  const DeviceInfo device = gpu_of_arch(90);
  const std::vector<Record> records = read_records(file);
  for (const Record& record : parse_records(format_records(records), "a copy")) {
    // As a model's or a neighbour's, a record's parameters meet the caller's problem.
    const Problem callers = smm::Shape{23, 23, 23}.problem();
    if (is_model(record)) {
      model_in(record).choose(callers, CallSize::kLong, host_cpu());
      continue;
    }
    const Problem problem = problem_in(record);
    describe(problem);
    if (problem.family == callers.family)
      callers.family->program({callers, config_in(record, callers, device)});
  }
  return true;
} catch (const Failure& failure) {
  if (failure.code() != Code::kInvalidArgument) throw;
  return false;
}

}  // namespace smmforge::test
