// Records a run's products for SMMFORGE_CAPTURE, in the format of docs/formats.md. Each context
// writes a file of its own, so any number of ranks can share the folder.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <random>

#include "generator/smm/family.hpp"

namespace smmforge {

inline constexpr int kCaptureFormat = 4;

// The lines that list a whole product's block sizes, and the most sizes on each.
inline constexpr std::array<std::string_view, 3> kCapturedSides{"rows", "columns", "depths"};
inline constexpr size_t kMostCapturedSizes = 32;

// One product of block-sparse matrices.
struct WholeProduct {
  std::string_view family;  // as `tune --family` names the kernels that did it
  Type type;
  std::array<std::span<const int>, 3> sizes;  // of the blocks along each of kCapturedSides
  std::array<double, 4> counts;  // the blocks of A, B and C, and the products of blocks
  double flops;
};

class Capture {
 public:
  explicit Capture(const std::filesystem::path& folder);

  // Copies the first entries of the stack, or none if it cannot be read just now.
  using Reader = std::function<std::vector<int>(int count)>;

  // A mixed stack comes with its `tasks` in host memory. Only a stack that is picked as a sample is
  // read.
  void add(Type type, const smm::Arguments& args, const int* tasks, const Reader& read);

  void add(const WholeProduct& product);
  void add_batch(const smm::Shape& shape, int count);
  void add_sweep(std::string_view operation, std::string_view cell, int degree, double flops);

  // Says, once, that these operations are not recorded, and how to tune them instead.
  static void leave_out(const char* operations, const char* tune_arguments);

  // A run that launched kernels and leaves no file is told why.
  void note_launch() { launched_ = true; }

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

  // Products with the same blocks along their sides share an entry.
  struct Products {
    double flops = 0;
    double heaviest = 0;
    std::array<double, 4> counts{};  // of the heaviest
  };

  void write_if_due();
  std::string stack_lines() const;
  double count_mixed(Key key, const smm::Arguments& args, const int* stack);
  void keep(Use& use, CallSize call_size, std::vector<int> sample);

  std::filesystem::path file_;
  std::mutex mutex_;
  std::map<Key, Use> uses_;
  std::map<std::pair<std::string, std::string>, Products> products_;  // by head and sides, as text
  std::map<std::string, double> batches_;                             // flops, by shape and type
  std::map<std::string, double> sweeps_;  // flops, by operation, cell and degree
  std::atomic<bool> launched_ = false;
  size_t sampled_ints_ = 0;
  std::minstd_rand random_;
  std::chrono::steady_clock::time_point written_ = std::chrono::steady_clock::now();
};

}  // namespace smmforge
