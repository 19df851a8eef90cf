// Records a run's stacks for SMMFORGE_CAPTURE, in the format of docs/formats.md. Each context
// writes a file of its own, so any number of ranks can share the folder.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <random>

#include "generator/smm/family.hpp"

namespace smmforge {

inline constexpr int kCaptureFormat = 1;

class Capture {
 public:
  explicit Capture(const std::filesystem::path& folder);

  // Copies the first entries of the stack, or none if it cannot be read just now.
  using Reader = std::function<std::vector<int>(int count)>;

  // A mixed stack comes with its `tasks` in host memory. Only a stack that is picked as a sample is
  // read.
  void add(Type type, const smm::Arguments& args, const int* tasks, const Reader& read);

  // Replaces the file with everything so far. A failure is a warning.
  void write();

 private:
  struct Key {
    int m;  // the sizes are 0 for the mixed stacks as a whole
    int n;
    int k;
    Type type;
    int transpose_limit;
    bool in_mixed;

    auto operator<=>(const Key&) const = default;
  };

  struct Use {
    double flops = 0;
    std::array<int64_t, 2> calls{};  // by CallSize
    std::array<std::vector<int>, 2> samples;
  };

  double count_mixed(Key key, const smm::Arguments& args, const int* stack);
  void keep(Use& use, CallSize call_size, std::vector<int> sample);

  std::filesystem::path file_;
  std::mutex mutex_;
  std::map<Key, Use> uses_;
  size_t sampled_ints_ = 0;
  std::minstd_rand random_;
  std::chrono::steady_clock::time_point written_ = std::chrono::steady_clock::now();
};

}  // namespace smmforge
