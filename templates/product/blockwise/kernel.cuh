// C = alpha * A * B + beta * C block by block, with no plan and no workspace.
//
// Data: the operands' blocks are read where they lie, in either order.
//
// Threads: a warp has a tile of one block of C. It matches a row of A with a column of B, 32 keys
// at a time, and multiplies the matches as it finds them. An element is summed by one thread in the
// order of k, so the result has the same bits every run, whatever the tile and the depth.
#pragma once

#include "product/blockwise/arguments.cuh"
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
  SMMFORGE_INLINE Tile(const Arguments& args, Piece row, Piece col)
      : args_(args), row_(row), col_(col) {}

  SMMFORGE_INLINE void run(Index c_offset) {
    const pattern::Overlap overlap(args_.a.lists[row_.block], args_.b.lists[col_.block]);
    for (int first = 0; first < overlap.candidates(); first += kWarpSize)
      multiply(product_of(overlap.match(first + lane_index())));
    product::write_piece(engine_, static_cast<T*>(args_.c_values),
                         product::target_of(c_offset, row_, col_, args_.symmetry), args_.scaling,
                         false);
  }

 private:
  struct Product {
    Index a = 0;
    Index b = 0;
    int shape = 0;  // k, and above it the two readings; 0 for none
  };

  // This lane's element of the first fragment, and how to go on from there.
  struct Cursor {
    const T* at;
    int down;
    int along;
  };

  SMMFORGE_INLINE Product product_of(pattern::Overlap::Match match) const {
    if (match.key < 0) return {};
    if (args_.a.weights != nullptr &&
        args_.a.weights[match.left] * args_.b.weights[match.right] < 1)
      return {};
    const int depth = args_.depth_sizes[match.key];
    if (depth == 0) return {};
    return {args_.a.source.offsets[match.left], args_.b.source.offsets[match.right],
            depth | args_.a.source.view.at(row_.block, match.key).flags << 16 |
                args_.b.source.view.at(col_.block, match.key).flags << 20};
  }

  static SMMFORGE_INLINE Cursor cursor(const Factor& factor, Index offset, Reading reading,
                                       Piece side, int lane, int depth) {
    const int down = reading.flipped() ? depth : 1;
    const int along = reading.flipped() ? 1 : side.whole;
    return {static_cast<const T*>(factor.source.values) + offset +
                ((side.first + lane) * down + Engine::k_lane() * along),
            down, along};
  }

  template <int Count>
  static SMMFORGE_INLINE void load(T (&fragments)[Count], Cursor& from, int step, int rows) {
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i)
      fragments[i] = step * i < rows ? load_constant(from.at + step * i * from.down) : T{};
    from.at += Engine::kDepth * from.along;
  }

  // Each lane brings one product.
  SMMFORGE_INLINE void multiply(const Product& mine) {
    unsigned waiting = ballot(mine.shape != 0);
    Cursor a{};
    Cursor b{};
    int shape = 0;
    int depth = 0;  // that is left of the present product
    while (waiting != 0 || depth > 0) {
      T left[Depth][Engine::kFragmentsA];
      T right[Depth][Engine::kFragmentsB];
      int shapes[Depth];
      SMMFORGE_UNROLL
      for (int d = 0; d < Depth; ++d, depth -= Engine::kDepth) {
        if (depth <= 0 && waiting != 0) {
          const int lane = lowest_bit(waiting);
          waiting &= waiting - 1;
          shape = shuffle(mine.shape, lane);
          depth = shape & 0xffff;
          a = cursor(args_.a, shuffle(mine.a, lane), {shape >> 16}, row_, Engine::row_lane(),
                     depth);
          b = cursor(args_.b, shuffle(mine.b, lane), {shape >> 20}, col_, Engine::col_lane(),
                     depth);
        }
        const bool exists = Engine::k_lane() < depth;
        load(left[d], a, 8, exists ? row_.length - Engine::row_lane() : 0);
        load(right[d], b, Engine::kColStep, exists ? col_.length - Engine::col_lane() : 0);
        shapes[d] = depth > 0 ? shape : 0;
      }
      SMMFORGE_UNROLL
      for (int d = 0; d < Depth; ++d) {
        if (shapes[d] == 0) continue;
        if ((shapes[d] & (Reading::kNegated | Reading::kConjugated) * 0x110000) != 0) {
          for (T& value : left[d]) value = Reading{shapes[d] >> 16}(value);
          for (T& value : right[d]) value = Reading{shapes[d] >> 20}(value);
        }
        engine_.step(left[d], right[d], row_.length, col_.length);
      }
    }
  }

  const Arguments& args_;
  Piece row_;
  Piece col_;
  Engine engine_;
};

template <class T, Math Kind, int UnitsM, int UnitsN, int Depth>
SMMFORGE_INLINE void multiply_block(const Arguments& args, int block) {
  const bool computed =
      pattern::is_computed(args.symmetry, args.c.rows[block], args.c.lists.keys[block]);
  const int row = (computed ? args.c.rows : args.c.lists.keys)[block];
  const int col = (computed ? args.c.lists.keys : args.c.rows)[block];
  const int m = args.c.row_sizes[row];
  const int n = args.c.col_sizes[col];
  const int down = ceil_div(m, 8 * UnitsM);
  for (int tile = block_y(); tile < down * ceil_div(n, 8 * UnitsN); tile += grid_y()) {
    const int top = tile % down * 8 * UnitsM;
    const int left = tile / down * 8 * UnitsN;
    Tile<T, Kind, UnitsM, UnitsN, Depth>(args, {row, top, smaller(8 * UnitsM, m - top), m},
                                         {col, left, smaller(8 * UnitsN, n - left), n})
        .run(args.c.offsets[block]);
  }
}

template <class T, Math Kind, int UnitsM, int UnitsN, int Depth>
SMMFORGE_INLINE void multiply_blocks(const Arguments& args) {
  await_earlier_kernels();
  if (args.only_if != nullptr && *args.only_if == 0) return;
  for (unsigned turn = block_x() * kWarps + warp_index(); turn < args.strips.turns();
       turn += grid_x() * kWarps) {
    const int block = args.strips.block(turn);
    if (block >= 0 && block < args.count)
      multiply_block<T, Kind, UnitsM, UnitsN, Depth>(args, block);
  }
}

}  // namespace smmforge::kernel::blockwise
