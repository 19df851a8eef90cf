// The parameter file that `tune` or `fit` writes, which other tuners may be writing too.
#pragma once

#include "tuning/store/store.hpp"
#include "tuning/workers/worker.hpp"

namespace smmforge::cli {

// This run's winners replace the file's records of their problems. The file's other records stay as
// they are, and it gains those of the store that it lacks.
class ParameterOutput {
 public:
  // An empty path is no file. Refuses a file that holds something else.
  explicit ParameterOutput(std::filesystem::path file);

  // What the file held at first.
  const std::vector<Record>& first_records() const { return first_; }

  void add(const Record& winner) { winners_.push_back(winner); }

  // So that a kill loses little. It takes a small share of the time, however long the file.
  void write_if_due(const Store& store);
  void write(const std::vector<Record>& stored);

 private:
  std::vector<Record> read() const;
  std::vector<Record> merged(std::vector<Record> records, const std::vector<Record>& stored) const;

  std::filesystem::path file_;
  std::vector<Record> first_;
  std::vector<Record> winners_;  // since the last write
  Clock::time_point due_;
};

}  // namespace smmforge::cli
