// C = alpha * A * B + beta * C on patches of a block-sparse C, from packed operands.
//
// Data: see product/patch/arguments.cuh. C is the caller's: packed column-major blocks.
//
// Threads: a thread block does one job after another. Its last warp copies each step's two bundles
// into shared memory, where every piece serves a whole row or column of the patch. The other warps
// multiply. An element is summed by one thread in the order of k and written once, so the result
// has the same bits every run.
#pragma once

#include "product/patch/feeder.cuh"
#include "product/patch/generic.cuh"
#include "product/patch/worker.cuh"

namespace smmforge::kernel::patch {

template <class T, Specialisation P, class Pieces>
SMMFORGE_INLINE void multiply_patches(const Arguments& args) {
  open_ring<P>();
  await_earlier_kernels();
  const int warp = warp_index();
  if (warp == P.workers()) {
    Feeder<T, P, Pieces::kFilterHeader>(args).run();
  } else {
    Worker<T, P, Pieces>(args, warp).run();
  }
}

}  // namespace smmforge::kernel::patch
