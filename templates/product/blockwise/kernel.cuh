// C = alpha * A * B + beta * C block by block, with no plan and no workspace.
//
// Data: the operands' blocks are read where they lie, in either order.
//
// Threads: a warp has a tile of one block of C. It matches a row of A with a column of B, and each
// lane looks up one of the products. The lanes then work out the addresses of one step over k each,
// and list them in shared memory. That leaves few instructions to the loop that multiplies, which
// is what binds with small blocks. An element is summed by one thread in the order of k, so the
// result has the same bits every run, whatever the tile and the depth.
#pragma once

#include "product/blockwise/arguments.cuh"
#include "product/blockwise/matches.cuh"
#include "product/epilogue.cuh"
#include "smm/engines.cuh"

namespace smmforge::kernel::blockwise {

using pattern::Reading;
using product::Piece;

// A tile's sums. `Depth` steps are loaded together, and may belong to several products.
template <class T, Math Kind, int UnitsM, int UnitsN, int Depth>
class Tile {
  using Engine = smm::EngineFor<T, Kind, UnitsM, UnitsN>;

 public:
  SMMFORGE_INLINE Tile(const Arguments& args, Piece row, Piece col, Steps& steps)
      : args_(args), row_(row), col_(col), steps_(steps) {}

  SMMFORGE_INLINE void run(const Turn& turn) {
    for (Matches matches; !matches.done();)
      multiply(product_of(matches.next(args_.a.lists, row_.block, args_.b.lists, col_.block,
                                       ballot(turn.by_index) != 0)));
    product::write_piece(engine_, static_cast<T*>(args_.c_values),
                         product::target_of(turn.offset, row_, col_, args_.symmetry), args_.scaling,
                         false);
  }

 private:
  static constexpr int kStepsAtOnce = kWarpSize / Depth * Depth;

  struct Product {
    Index a = 0;
    Index b = 0;
    int shape = 0;  // This holds k, and above it the two readings. It is 0 for no product.
  };

  SMMFORGE_INLINE Product product_of(Match match) const {
    if (match.key < 0) return {};
    if (args_.a.weights != nullptr &&
        args_.a.weights[match.left] * args_.b.weights[match.right] < 1)
      return {};
    return {args_.a.source.offsets[match.left], args_.b.source.offsets[match.right],
            args_.depth_sizes[match.key] | args_.a.reading(row_.block, match.key) << 16 |
                args_.b.reading(col_.block, match.key) << 20};
  }

  // Each lane brings one product.
  SMMFORGE_INLINE void multiply(const Product& mine) {
    const Shares shares(ceil_div(mine.shape & 0xffff, Engine::kDepth));
    for (int first = 0; first < shares.total(); first += kStepsAtOnce) {
      const auto [owner, step] = shares.find(first + lane_index());
      sync_warp();  // Nobody still reads the last steps.
      list_step({shuffle(mine.a, owner), shuffle(mine.b, owner), shuffle(mine.shape, owner)},
                step * Engine::kDepth);
      sync_warp();
      take_steps(smaller(shares.total() - first, kStepsAtOnce));
    }
  }

  static SMMFORGE_INLINE Slab slab_of(const Factor& factor, Index offset, Reading reading,
                                      Piece side, int depth, int first_k) {
    const int down = reading.flipped() ? depth : 1;
    const int along = reading.flipped() ? 1 : side.whole;
    return {static_cast<const T*>(factor.source.values) + offset +
                (side.first * down + first_k * along),
            Index{along} << 32 | down};
  }

  // A lane that has no step gets one at the end of k, which loads nothing.
  SMMFORGE_INLINE void list_step(const Product& of, int first_k) const {
    const int depth = of.shape & 0xffff;
    first_k = smaller(first_k, depth);
    steps_.a[lane_index()] = slab_of(args_.a, of.a, {of.shape >> 16}, row_, depth, first_k);
    steps_.b[lane_index()] = slab_of(args_.b, of.b, {of.shape >> 20}, col_, depth, first_k);
    steps_.depths[lane_index()] = depth - first_k;
    steps_.readings[lane_index()] = of.shape >> 16;
  }

  // With a small tile, the cycles of L1 bind, and a half of the warp that loads nothing saves some.
  // In a large one, lanes beyond the last row load that row again, which spares each load a test of
  // its own. What they load reaches only sums that are never stored.
  template <int Count>
  static SMMFORGE_INLINE void load(T (&fragments)[Count], Slab from, int lane, int apart, int rows,
                                   int depth) {
    constexpr bool kTestsRows = UnitsM * UnitsN <= 4;
    constexpr int kPastAnyDepth = 1 << 20;
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const int row = kTestsRows ? apart * i + lane : smaller(apart * i + lane, rows - 1);
      const int k = !kTestsRows || row < rows ? Engine::k_lane() : kPastAnyDepth;
      const unsigned place = from.place(row, Engine::k_lane());
      fragments[i] = k < depth ? load_constant(static_cast<const T*>(from.corner) + place) : T{};
    }
  }

  // Returns true if some block of the operand may have to be negated or conjugated.
  static SMMFORGE_INLINE bool changes_values(pattern::View view) {
    return view.symmetry == pattern::Symmetry::kAntisymmetric ||
           (kIsComplex<T> && (view.conjugated || view.symmetry == pattern::Symmetry::kHermitian));
  }

  SMMFORGE_INLINE void take_steps(int count) {
    const bool changes = changes_values(args_.a.source.view) || changes_values(args_.b.source.view);
    SMMFORGE_UNROLL_BY(1)
    for (int first = 0; first < count; first += Depth) {
      T left[Depth][Engine::kFragmentsA];
      T right[Depth][Engine::kFragmentsB];
      SMMFORGE_UNROLL
      for (int d = 0; d < Depth; ++d) {
        const int depth = steps_.depths[first + d];
        load(left[d], steps_.a[first + d], Engine::row_lane(), 8, row_.length, depth);
        load(right[d], steps_.b[first + d], Engine::col_lane(), Engine::kColStep, col_.length,
             depth);
      }
      if (changes) {
        SMMFORGE_UNROLL
        for (int d = 0; d < Depth; ++d) {
          for (T& value : left[d]) value = Reading{steps_.readings[first + d]}(value);
          for (T& value : right[d]) value = Reading{steps_.readings[first + d] >> 4}(value);
        }
      }
      SMMFORGE_UNROLL
      for (int d = 0; d < Depth; ++d) {
        // A step past the last one adds zeros, which the smallest tile does faster than a test.
        if (d == 0 || UnitsM * UnitsN == 1 || first + d < count)
          engine_.step(left[d], right[d], larger(row_.length, 1), larger(col_.length, 1));
      }
    }
  }

  const Arguments& args_;
  Piece row_;
  Piece col_;
  Steps& steps_;
  Engine engine_;
};

SMMFORGE_INLINE Turn turn_for(const Arguments& args, int block) {
  if (block < 0 || block >= args.count) return {};
  const int stored_row = args.c.rows[block];
  const int stored_col = args.c.lists.keys[block];
  const bool computed = pattern::is_computed(args.symmetry, stored_row, stored_col);
  const int row = computed ? stored_row : stored_col;
  const int col = computed ? stored_col : stored_row;
  return {row,
          col,
          args.c.row_sizes[row],
          args.c.col_sizes[col],
          args.c.offsets[block],
          Matches::go_by_index(args.a.lists, row, args.b.lists, col)};
}

template <class T, Math Kind, int UnitsM, int UnitsN, int Depth>
SMMFORGE_INLINE void multiply_block(const Arguments& args, const Turn& turn, Steps& steps) {
  const int row = shuffle(turn.row, 0);  // The shuffle tells the compiler that all lanes agree.
  const int col = shuffle(turn.col, 0);
  const int m = shuffle(turn.m, 0);
  const int n = shuffle(turn.n, 0);
  const auto down = ceil_div<unsigned>(m, 8 * UnitsM);
  for (unsigned tile = block_y(); tile < down * ceil_div<unsigned>(n, 8 * UnitsN);
       tile += grid_y()) {
    const unsigned across = tile == 0 ? 0 : tile / down;  // Small blocks are spared the division.
    const auto top = static_cast<int>((tile - across * down) * 8 * UnitsM);
    const auto left = static_cast<int>(across * 8 * UnitsN);
    Tile<T, Kind, UnitsM, UnitsN, Depth>(args, {row, top, smaller(8 * UnitsM, m - top), m},
                                         {col, left, smaller(8 * UnitsN, n - left), n}, steps)
        .run(turn);
  }
}

template <class T, Math Kind, int UnitsM, int UnitsN, int Depth, int Warps>
SMMFORGE_INLINE void multiply_blocks(const Arguments& args) {
  await_earlier_kernels();
  if (args.only_if != nullptr && *args.only_if == 0) return;
  Steps& steps = reinterpret_cast<Steps*>(shared_memory())[warp_index()];
  // A thread block takes consecutive blocks of C, which then find their row of A in L1.
  const unsigned span = ceil_div<unsigned>(args.strips.turns(), grid_x() * Warps) * Warps;
  const unsigned end = smaller((block_x() + 1) * span, args.strips.turns());
  for (unsigned first = block_x() * span + warp_index(); first < end;
       first += kTurnsAtOnce * Warps) {
    // The lanes look up the warp's next blocks side by side.
    const unsigned mine = first + lane_index() * Warps;
    sync_warp();
    if (lane_index() < kTurnsAtOnce)
      steps.turns[lane_index()] = turn_for(args, mine < end ? args.strips.block(mine) : -1);
    sync_warp();
    SMMFORGE_UNROLL_BY(1)
    for (int turn = 0; turn < kTurnsAtOnce && first + turn * Warps < end; ++turn)
      multiply_block<T, Kind, UnitsM, UnitsN, Depth>(args, steps.turns[turn], steps);
  }
}

}  // namespace smmforge::kernel::blockwise
