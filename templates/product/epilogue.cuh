// Writes a warp's sums to a piece of C.
#pragma once

#include "common/warp.cuh"
#include "product/target.cuh"

namespace smmforge::kernel::product {

// All of the piece's loads go before its first store, which they might otherwise wait for. With
// `atomic` and a beta of 1, the sums are added in L2 and C is never loaded.
template <class T, class Engine>
SMMFORGE_INLINE void write_piece(Engine& engine, T* c, Target target, Scaling scaling,
                                 bool atomic) {
  const pattern::Reading reading{target.reading};
  const T alpha = reading(make_scalar<T>(scaling.alpha_re, scaling.alpha_im));
  const T beta = make_scalar<T>(scaling.beta_re, scaling.beta_im);
  const pattern::Reading of_sum{reading.flags & pattern::Reading::kConjugated};
  const bool adds = atomic && scaling.beta_is(1);
  const bool loads = !adds && !scaling.beta_is(0);
  T* corner = c + target.offset;
  T values[Engine::kSums];
  int next = 0;
  engine.drain([&](int row, int col, T sum) {
    const bool wanted = loads && row < target.rows && col < target.cols;
    values[next++] = alpha * of_sum(sum) + beta * (wanted ? corner[target.place(row, col)] : T{});
  });
  next = 0;
  // Keeping the loads' addresses for the stores would spill the registers of the main loop.
  corner = settled(corner);
  engine.drain([&](int row, int col, T /*cleared*/) {
    const T value = values[next++];
    if (row >= target.rows || col >= target.cols) return;
    T* address = corner + target.place(row, col);
    adds ? atomic_add(address, value) : void(*address = value);
  });
}

}  // namespace smmforge::kernel::product
