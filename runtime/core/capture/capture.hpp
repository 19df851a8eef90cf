// Records a run's stacks for SMMFORGE_CAPTURE, in the format of docs/formats.md. Each context
// writes a file of its own, so any number of ranks can share the folder.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <random>

#include "generator/smm/family.hpp"
#include "runtime/backends/backend.hpp"

namespace smmforge {

inline constexpr int kCaptureFormat = 1;

class Capture {
 public:
  explicit Capture(const std::filesystem::path& folder);

  // `host_stack` is the stack in host memory. If it is null, a stack that is picked as a sample is
  // downloaded, which waits for the stream.
  void add(Type type, const smm::Arguments& args, const int* host_stack, Backend& backend,
           Stream stream);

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
