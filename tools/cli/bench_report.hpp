// The bench's results as a table and as JSON.
#pragma once

#include "tools/cli/output.hpp"
#include "tuning/bench/bench.hpp"

namespace smmforge::cli {

class BenchTable {
 public:
  // Prints the heading.
  BenchTable(const std::vector<Case>& cases, std::vector<std::string> peers);

  void print_row(const BenchResult& result) const;
  void print_means(const std::vector<BenchResult>& results) const;

 private:
  size_t name_width_ = 4;
  std::vector<std::string> peers_;
};

Json to_json(const BenchResult& result, const std::vector<std::string>& peers);

}  // namespace smmforge::cli
