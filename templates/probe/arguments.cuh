#pragma once

namespace smmforge::kernel::probe {

struct Arguments {
  double* sink;  // never written; it keeps the arithmetic alive
  double seed;
  int rounds;
};

inline constexpr int kThreads = 256;
inline constexpr int kSide = 4;  // each warp works on kSide x kSide tiles of 8 x 8 elements

}  // namespace smmforge::kernel::probe
