// What became of this rank's calls. Rank 0 tells of it when the process ends.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace smmforge::cp2k {

enum class Routine { kMultiply, kTrs4, kTc2, kSign, kRoot, kHotelling, kDbmMultiply };

inline constexpr std::array kRoutineNames{"dbcsr_multiply",
                                          "density_matrix_trs4",
                                          "density_matrix_tc2",
                                          "matrix_sign_newton_schulz",
                                          "matrix_sqrt_newton_schulz",
                                          "invert_hotelling",
                                          "dbm_multiply"};

class Ledger {
 public:
  static Ledger& get();

  // Tells `smmforge run` that this is a CP2K, and has the summary made at the end.
  void open(int rank, int ranks);

  void note_taken(Routine routine, double seconds, int pools, std::optional<double> difference);
  void note_forwarded(Routine routine, const std::string& reason);

 private:
  struct Entry {
    int64_t taken = 0;
    int64_t forwarded = 0;
    double seconds = 0;  // in the calls that were taken
    std::optional<double> difference;
    std::map<std::string, int64_t> reasons;
  };

  void close() const;
  std::string summary() const;
  std::string json() const;

  std::mutex mutex_;
  std::array<Entry, kRoutineNames.size()> entries_;
  int process_ = 0;
  int rank_ = 0;
  int ranks_ = 1;
  int pools_ = 1;
};

}  // namespace smmforge::cp2k
