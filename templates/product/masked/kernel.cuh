// The patch kernel on superblocks, with the filter applied to each block within them.
//
// Data and threads are those of product/patch/kernel.cuh, but each piece has a longer header. An
// element of C belongs to one pass at most, so it is still summed in the order of k.
#pragma once

#include "product/masked/masks.cuh"
#include "product/patch/kernel.cuh"

namespace smmforge::kernel::masked {

using patch::Arguments;
using patch::Math;
using patch::multiply_any_patches;
using patch::multiply_patches;
using patch::Specialisation;

// This takes the place of patch::WholePieces.
struct MaskedPieces {
  static constexpr int kFilterHeader = kHeaderBytes;

  template <class T, Math Kind, int Quads, class Engine>
  static SMMFORGE_INLINE void multiply(Engine& engine, const char* a, const char* b, int /*header*/,
                                       int quads, int units_m, int units_n) {
    Passes passes(a, b);
    a += kHeaderBytes;
    b += kHeaderBytes;
    if (!passes.skip_any()) {
      return patch::multiply_pieces<T, Kind, Quads>(engine, a, b, quads, units_m, units_n,
                                                    patch::NoMask{});
    }
    while (!passes.are_done())
      patch::multiply_pieces<T, Kind, Quads>(engine, a, b, quads, units_m, units_n, passes.next());
  }
};

}  // namespace smmforge::kernel::masked
