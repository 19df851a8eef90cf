// The parameter file that `tune` writes, which other tuners may be writing too.
#pragma once

#include "tuning/store/store.hpp"

namespace smmforge::cli {

class ParameterOutput {
 public:
  // An empty path is no file.
  explicit ParameterOutput(std::filesystem::path file) : file_(std::move(file)) {}

  // Writes the store's records, having first taken in the file's, so that none is lost.
  void update(Store& store);

 private:
  std::filesystem::path file_;
  std::optional<std::vector<Record>> written_;
};

}  // namespace smmforge::cli
