// Sums over a rank's part of a field, for the routines that need no GPU.
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge::cp2k {

// Such a routine costs us at least this, since its ranks meet several times.
inline constexpr double kHostPassSeconds = 5e-5;

// Adds up term(i) for each i below `count`. Short pieces have sums of their own, and those are
// added with more bits. So the error does not grow with the count, and the threads do not change
// it.
template <class Term>
double careful_sum(int64_t count, ThreadPool& threads, const Term& term) {
  constexpr int64_t kLanes = 4;
  constexpr int64_t kPiece = 32 * kLanes;
  constexpr double kTermsPerThread = 1e4;
  std::vector<double> sums(count / kPiece);
  threads.run_over(std::ssize(sums), static_cast<double>(count) / kTermsPerThread,
                   [&](int64_t begin, int64_t end) {
                     for (int64_t piece = begin; piece < end; ++piece) {
                       std::array<double, kLanes> lanes{};
                       for (int64_t i = piece * kPiece; i < (piece + 1) * kPiece; i += kLanes) {
                         for (int64_t lane = 0; lane < kLanes; ++lane)
                           lanes[lane] += term(i + lane);
                       }
                       sums[piece] = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
                     }
                   });
  for (int64_t i = count / kPiece * kPiece; i < count; ++i) sums.push_back(term(i));
  return static_cast<double>(std::accumulate(sums.rbegin(), sums.rend(), 0.0L));
}

}  // namespace smmforge::cp2k
