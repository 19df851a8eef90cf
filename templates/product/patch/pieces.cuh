// What a warp does with packed pieces. The specialised kernels and the generic one share it, and so
// give the same bits.
#pragma once

#include "product/epilogue.cuh"
#include "product/patch/arguments.cuh"
#include "smm/engines.cuh"

namespace smmforge::kernel::patch {

SMMFORGE_INLINE bool is_skipped(const char* a, const char* b) {
  return reinterpret_cast<const Header*>(a)->weight * reinterpret_cast<const Header*>(b)->weight <
         1;
}

// A mask says which elements of the two pieces are multiplied. The others count as zeros.
struct NoMask {
  static SMMFORGE_INLINE bool has_left(int /*row*/) { return true; }
  static SMMFORGE_INLINE bool has_right(int /*k*/, int /*col*/) { return true; }
};

// Plain multiply-adds take one k at a time, and load 16 bytes of them together. `Quads` is 0 where
// only the run knows them.
template <class T, Math Kind, int Quads, class Engine, class Mask>
SMMFORGE_INLINE void multiply_pieces(Engine& engine, const char* a_piece, const char* b_piece,
                                     int quads, int units_m, int units_n, const Mask& mask) {
  constexpr int kTogether = Kind == Math::kFma ? 16 / sizeof(T) : 1;
  struct alignas(kTogether * sizeof(T)) Group {
    T values[kTogether];
  };
  const auto load = [](const T* piece, int row, int k, int units) {
    const int first = k / kTogether * kTogether;
    if (row >= 8 * units) return T{};
    return reinterpret_cast<const Group*>(piece + packed_index(row, first, units))
        ->values[k - first];
  };
  const T* a = reinterpret_cast<const T*>(a_piece) +
               packed_index(Engine::row_lane(), Engine::k_lane(), units_m);
  const T* b = reinterpret_cast<const T*>(b_piece) +
               packed_index(Engine::col_lane(), Engine::k_lane(), units_n);
  SMMFORGE_UNROLL_BY(Kind == Math::kFma ? 1 : larger(Quads, 1))
  for (int quad = 0; quad < quads; ++quad) {
    SMMFORGE_UNROLL
    for (int k = 0; k < 4 / Engine::kDepth; ++k) {
      T left[Engine::kFragmentsA];
      T right[Engine::kFragmentsB];
      SMMFORGE_UNROLL
      for (int i = 0; i < Engine::kFragmentsA; ++i)
        left[i] = mask.has_left(8 * i + Engine::row_lane()) ? load(a, 8 * i, k, units_m) : T{};
      SMMFORGE_UNROLL
      for (int j = 0; j < Engine::kFragmentsB; ++j) {
        const int col = Engine::kColStep * j;
        const bool wanted =
            mask.has_right(4 * quad + k + Engine::k_lane(), col + Engine::col_lane());
        right[j] = wanted ? load(b, col, k, units_n) : T{};
      }
      engine.step(left, right, 8 * units_m, 8 * units_n);
    }
    a += packed_index(0, 4, units_m);
    b += packed_index(0, 4, units_n);
  }
}

// The kernels take this class or masked::MaskedPieces, which say how two pieces are multiplied.
struct WholePieces {
  static constexpr int kFilterHeader = kHeaderBytes;

  template <class T, Math Kind, int Quads, class Engine>
  static SMMFORGE_INLINE void multiply(Engine& engine, const char* a, const char* b, int header,
                                       int quads, int units_m, int units_n) {
    multiply_pieces<T, Kind, Quads>(engine, a + header, b + header, quads, units_m, units_n,
                                    NoMask{});
  }
};

// The sums of a job that is a part of its patch go to memory as they are.
template <class T, class Engine>
SMMFORGE_INLINE void finish_piece(Engine& engine, const Arguments& args, Geometry geometry, int job,
                                  int piece, Target target) {
  const Index partial = job - args.jobs.whole;
  if (partial >= 0) {
    target = {(partial * geometry.pieces() + piece) * geometry.piece_elements(),
              static_cast<unsigned short>(8 * geometry.units_m), target.rows, target.cols, 0};
  }
  product::write_piece(engine, static_cast<T*>(partial >= 0 ? args.partials : args.c), target,
                       partial >= 0 ? Scaling{} : args.scaling, geometry.atomic);
}

}  // namespace smmforge::kernel::patch
