// Loads of fragments straight from global memory. L1 joins those that share a sector. It has banks,
// as shared memory does, and smm/banks.cuh says how the loads avoid conflicts there.
#pragma once

#include "smm/team.cuh"

namespace smmforge::kernel::smm {

// One lane's loads from an operand. `first` is the first row of the warp's tile, of which `rows`
// exist, and `Step` is how many rows a fragment has. A twisted lane loads the fragments of each
// pair in its own order; all their rows exist.
template <class T, int Step, int Twist>
class LaneLoader {
 public:
  SMMFORGE_INLINE LaneLoader(Operand<T> operand, int first, int lane_row, int rows, int lane_k)
      : operand_(operand), lane_row_(lane_row), rows_(rows) {
    SMMFORGE_UNROLL
    for (int i = 0; i < Twist; ++i) {
      const int row = Step * (i ^ lane_twist<Twist>(lane_index())) + lane_row;
      starts_[i] = settled(operand.at(first + row, lane_k));
    }
  }

  template <int Count>
  SMMFORGE_INLINE void load(T (&fragments)[Count], int more_k, bool k_exists) const {
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const int more_rows = i / Twist * Twist * Step;
      const bool exists = k_exists && (Twist > 1 || more_rows + lane_row_ < rows_);
      const T* source = starts_[i % Twist] + (more_rows * operand_.down + more_k * operand_.across);
      fragments[i] = exists ? load_constant(source) : T{};
    }
  }

 private:
  Operand<T> operand_;
  int lane_row_;
  int rows_;
  const T* starts_[Twist];
};

template <class TeamType>
SMMFORGE_INLINE auto a_loader(const TeamType& team, const Entry& entry, int lane_k) {
  return LaneLoader<typename TeamType::Value, 8, TeamType::kLayout.banking.twist_a>(
      team.a_of(entry), team.warp_row(), TeamType::Engine::row_lane(), team.rows_left(entry.m),
      lane_k);
}

template <class TeamType>
SMMFORGE_INLINE auto b_loader(const TeamType& team, const Entry& entry, int lane_k) {
  using Engine = typename TeamType::Engine;
  return LaneLoader<typename TeamType::Value, Engine::kColStep, TeamType::kLayout.banking.twist_b>(
      team.b_of(entry), team.warp_col(), Engine::col_lane(), team.cols_left(entry.n), lane_k);
}

template <int Twist, class T, int Count>
SMMFORGE_INLINE void untwist(T (&fragments)[Count]) {
  const bool swap = lane_twist<Twist>(lane_index()) != 0;
  SMMFORGE_UNROLL
  for (int i = 0; Twist > 1 && i + 1 < Count; i += 2) {
    const T low = fragments[i];
    fragments[i] = swap ? fragments[i + 1] : low;
    fragments[i + 1] = swap ? low : fragments[i + 1];
  }
}

}  // namespace smmforge::kernel::smm
