// A warp that keeps a few pieces of a patch in registers, and multiplies what the ring brings them.
#pragma once

#include "product/patch/ring.cuh"
#include "smm/engines.cuh"

namespace smmforge::kernel::patch {

template <class T, Specialisation P>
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
      const auto weight = [](const char* piece) { return *reinterpret_cast<const double*>(piece); };
      if (args_.header != 0 && weight(a) * weight(b) < 1) return;
      multiply(engine, reinterpret_cast<const T*>(a + args_.header),
               reinterpret_cast<const T*>(b + args_.header), quads);
    });
  }

  // Plain multiply-adds take one k at a time, and load 16 bytes of them together.
  static SMMFORGE_INLINE void multiply(Engine& engine, const T* a, const T* b, int quads) {
    constexpr int kTogether = P.math == Math::kFma ? 16 / sizeof(T) : 1;
    struct alignas(kTogether * sizeof(T)) Group {
      T values[kTogether];
    };
    const auto load = [](const T* at, int k) {
      return reinterpret_cast<const Group*>(at)->values[k];
    };
    a += packed_index(Engine::row_lane(), Engine::k_lane(), P.units_m);
    b += packed_index(Engine::col_lane(), Engine::k_lane(), P.units_n);
    SMMFORGE_UNROLL_BY(P.math == Math::kFma ? 1 : larger(P.quads, 1))
    for (int quad = 0; quad < quads; ++quad) {
      SMMFORGE_UNROLL
      for (int k = 0; k < (P.math == Math::kFma ? 4 : 1); ++k) {
        const int first = k / kTogether * kTogether;
        T left[Engine::kFragmentsA];
        T right[Engine::kFragmentsB];
        SMMFORGE_UNROLL
        for (int i = 0; i < Engine::kFragmentsA; ++i) {
          left[i] = load(a + packed_index(8 * i, first, P.units_m), k - first);
        }
        SMMFORGE_UNROLL
        for (int j = 0; j < Engine::kFragmentsB; ++j) {
          right[j] = load(b + packed_index(Engine::kColStep * j, first, P.units_n), k - first);
        }
        engine.step(left, right, 8 * P.units_m, 8 * P.units_n);
      }
      a += packed_index(0, 4, P.units_m);
      b += packed_index(0, 4, P.units_n);
    }
  }

  SMMFORGE_INLINE void flush(const Notice& notice) {
    constexpr int kPieceElements = 64 * P.units_m * P.units_n;
    const auto* targets = reinterpret_cast<const Target*>(Slots::ring() + notice.offset);
    const Index partial = Index{notice.a} - args_.jobs.whole;
    each_piece([&](Engine& engine, int row, int col) {
      const int piece = row + col * P.rows();
      Target target = targets[piece];
      T* corner = static_cast<T*>(args_.c) + target.offset;
      if (partial >= 0) {
        target.stride = 8 * P.units_m;
        corner = static_cast<T*>(args_.partials) +
                 (partial * P.rows() * P.cols() + piece) * kPieceElements;
      }
      write(engine, corner, target, partial >= 0 ? Scaling{1, 0, 0, 0} : args_.scaling);
    });
  }

  // All of a piece's loads go before its first store, which they might otherwise wait for.
  static SMMFORGE_INLINE void write(Engine& engine, T* corner, Target target, Scaling scaling) {
    const T alpha = make_scalar<T>(scaling.alpha_re, scaling.alpha_im);
    const T beta = make_scalar<T>(scaling.beta_re, scaling.beta_im);
    const bool adds = P.atomic && scaling.beta_is(1);
    const bool loads = !adds && !scaling.beta_is(0);
    T values[2 * P.units_m * P.units_n];
    int next = 0;
    engine.drain([&](int row, int col, T sum) {
      const bool wanted = loads && row < target.rows && col < target.cols;
      values[next++] = alpha * sum + beta * (wanted ? corner[row + col * target.stride] : T{});
    });
    next = 0;
    engine.drain([&](int row, int col, T /*cleared*/) {
      const T value = values[next++];
      if (row >= target.rows || col >= target.cols) return;
      T* address = corner + (row + col * target.stride);
      adds ? atomic_add(address, value) : void(*address = value);
    });
  }

  const Arguments& args_;
  int row_;
  int col_;
  Engine engines_[P.pieces_m][P.pieces_n];
};

}  // namespace smmforge::kernel::patch
