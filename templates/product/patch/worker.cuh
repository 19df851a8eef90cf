// A warp that keeps a few pieces of a patch in registers, and multiplies what the ring brings them.
#pragma once

#include "product/patch/pieces.cuh"
#include "product/patch/ring.cuh"

namespace smmforge::kernel::patch {

template <class T, Specialisation P, class Pieces>
class Worker {
  using Engine = smm::EngineFor<T, P.math, P.units_m, P.units_n>;

 public:
  // Warps that are four apart share a tensor core. They lie in different rows and columns, so that
  // an absent piece does not leave one core idle.
  SMMFORGE_INLINE Worker(const Arguments& args, int warp)
      : args_(args),
        row_((warp + (4 % P.warps_m == 0 ? warp / 4 : 0)) % P.warps_m),
        col_(warp / P.warps_m) {}

  SMMFORGE_INLINE void run() {
    for (RingReader ring;; ring.release()) {
      const Notice notice = ring.take();
      if (notice.quads == Notice::kEnd) return;
      notice.quads == Notice::kTargets ? flush(notice) : step(notice);
    }
  }

 private:
  // Calls visit(engine, row, column) for each of the warp's pieces.
  template <class Visit>
  SMMFORGE_INLINE void each_piece(Visit visit) {
    SMMFORGE_UNROLL
    for (int i = 0; i < P.pieces_m; ++i) {
      SMMFORGE_UNROLL
      for (int j = 0; j < P.pieces_n; ++j) {
        visit(engines_[i][j], row_ + i * P.warps_m, col_ + j * P.warps_n);
      }
    }
  }

  SMMFORGE_INLINE void step(const Notice& notice) {
    const int quads = P.quads > 0 ? P.quads : notice.quads;
    const int a_bytes = piece_bytes(P.units_m, quads, sizeof(T), args_.header);
    const int b_bytes = piece_bytes(P.units_n, quads, sizeof(T), args_.header);
    const int b_offset = notice.offset + count_bits(notice.a) * a_bytes;
    each_piece([&](Engine& engine, int row, int col) {
      if ((notice.a >> row & notice.b >> col & 1) == 0) return;
      const char* a =
          Slots::ring() + (notice.offset + count_bits(notice.a % (1U << row)) * a_bytes);
      const char* b = Slots::ring() + (b_offset + count_bits(notice.b % (1U << col)) * b_bytes);
      if (args_.header != 0 && is_skipped(a, b)) return;
      Pieces::template multiply<T, P.math, P.quads>(engine, a, b, args_.header, quads, P.units_m,
                                                    P.units_n);
    });
  }

  SMMFORGE_INLINE void flush(const Notice& notice) {
    constexpr Geometry kGeometry{P.rows(), P.cols(), P.units_m, P.units_n, P.atomic != 0};
    const auto* targets = reinterpret_cast<const Target*>(Slots::ring() + notice.offset);
    each_piece([&](Engine& engine, int row, int col) {
      const int piece = row + col * P.rows();
      finish_piece<T>(engine, args_, kGeometry, static_cast<int>(notice.a), piece, targets[piece]);
    });
  }

  const Arguments& args_;
  int row_;
  int col_;
  Engine engines_[P.pieces_m][P.pieces_n];
};

}  // namespace smmforge::kernel::patch
