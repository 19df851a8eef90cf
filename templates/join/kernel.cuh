// Plans a block-sparse product. Unions give the blocks of C and then its patches. Matching a row
// of A with a column of B gives a block's stack entries, and matching two panels a patch's steps.
#pragma once

#include "join/union.cuh"

namespace smmforge::kernel::join {

// Where the key is in the list, or -1.
SMMFORGE_INLINE int find_key(const int* keys, Range list, int key) {
  int low = list.begin;
  for (int high = list.end; low < high;) {
    const int middle = low + (high - low) / 2;
    keys[middle] < key ? low = middle + 1 : high = middle;
  }
  return low < list.end && keys[low] == key ? low : -1;
}

SMMFORGE_INLINE Range list_of(const Lists& lists, int row) {
  return {lists.starts[row], lists.starts[row + 1]};
}

SMMFORGE_INLINE int warps_thing() { return block_x() * kWarps + thread_index() / kWarpSize; }

// A warp calls put(place, left, right) with the positions of each match, and returns their number.
// It walks the shorter list and searches the longer.
template <class Put>
SMMFORGE_INLINE int match(const Arguments& args, int pair, Put put) {
  const Pairs& pairs = args.pairs;
  const auto wanted = [&](int side, const int* sizes, int index) {
    return args.blocks.only[side] == 0 || sizes[index] == args.blocks.only[side];
  };
  if (!wanted(0, args.blocks.row_sizes, pairs.lefts[pair]) ||
      !wanted(1, args.blocks.col_sizes, pairs.rights[pair]))
    return 0;
  const Range left = list_of(pairs.left, pairs.lefts[pair]);
  const Range right = list_of(pairs.right, pairs.rights[pair]);
  const bool by_left = left.end - left.begin <= right.end - right.begin;
  const Range walked = by_left ? left : right;
  int found = 0;
  for (int first = walked.begin; first < walked.end; first += kWarpSize) {
    const int mine = first + lane_index();
    int other = -1;
    const int key = mine < walked.end ? (by_left ? pairs.left : pairs.right).keys[mine] : -1;
    if (key >= 0 && wanted(2, args.blocks.depth_sizes, key)) {
      other = find_key((by_left ? pairs.right : pairs.left).keys, by_left ? right : left, key);
    }
    const unsigned hits = ballot(other >= 0);
    const int place = found + count_bits(hits % (1U << lane_index()));
    if (other >= 0) put(place, by_left ? mine : other, by_left ? other : mine);
    found += count_bits(hits);
  }
  return found;
}

// Every thread of the block takes part.
SMMFORGE_INLINE void add_to_totals(Totals mine, Totals* totals) {
  auto* sums = reinterpret_cast<Totals*>(shared_memory());
  mine = {sum_over_lanes(mine.count), sum_over_lanes(mine.weight)};
  if (lane_index() == 0) sums[thread_index() / kWarpSize] = mine;
  sync_block();
  if (thread_index() != 0) return;
  for (int warp = 1; warp < kWarps; ++warp) {
    mine = {mine.count + sums[warp].count, mine.weight + sums[warp].weight};
  }
  atomic_add(&totals->count, mine.count);
  atomic_add(&totals->weight, mine.weight);
}

// Counts the elements of C's blocks, with a thread for each.
SMMFORGE_INLINE void measure_blocks(const Arguments& args) {
  const int block = block_x() * kThreads + thread_index();
  await_earlier_kernels();
  int length = 0;
  if (block < args.count) {
    length = args.blocks.row_sizes[args.pairs.lefts[block]] *
             args.blocks.col_sizes[args.pairs.rights[block]];
    args.blocks.c_lengths[block] = args.starts[block] = length;
  }
  add_to_totals({1.0 * length, 0}, args.totals);
}

// For blocks, the weight is the multiply-adds.
SMMFORGE_INLINE void count_matches(const Arguments& args) {
  const int pair = warps_thing();
  await_earlier_kernels();
  Totals mine{};
  if (pair < args.count) {
    const int found = match(args, pair, [&](int /*place*/, int left, int /*right*/) {
      mine.count += 1;
      if (args.blocks.depth_sizes == nullptr) return;
      mine.weight +=
          1.0 * args.blocks.c_lengths[pair] * args.blocks.depth_sizes[args.pairs.left.keys[left]];
    });
    if (lane_index() == 0) args.starts[pair] = found;
  }
  add_to_totals(mine, args.totals);
}

SMMFORGE_INLINE void list_entries(const Arguments& args) {
  const int pair = warps_thing();
  const Blocks& blocks = args.blocks;
  await_earlier_kernels();
  if (pair >= args.count) return;
  match(args, pair, [&](int place, int left, int right) {
    const Index entry = args.starts[pair] + place;
    int* fields = blocks.stack + entry * blocks.stride;
    if (blocks.stride > 3) {
      *fields++ = blocks.row_sizes[args.pairs.lefts[pair]];
      *fields++ = blocks.col_sizes[args.pairs.rights[pair]];
      *fields++ = blocks.depth_sizes[args.pairs.left.keys[left]];
    }
    fields[0] = blocks.a_offsets[left];
    fields[1] = blocks.b_offsets[right];
    fields[2] = blocks.c_offsets[pair];
    if (blocks.stack_pairs == nullptr) return;
    blocks.stack_pairs[2 * entry] = left;
    blocks.stack_pairs[2 * entry + 1] = right;
  });
}

// Turns a union's row and key into the patch's two panels, with a thread for each.
SMMFORGE_INLINE void name_panels(const Arguments& args) {
  const int patch = block_x() * kThreads + thread_index();
  await_earlier_kernels();
  if (patch >= args.count) return;
  args.pairs.lefts[patch] = args.pairs.lefts[patch] * kBand + args.pairs.rights[patch] % kBand;
  args.pairs.rights[patch] /= kBand;
}

SMMFORGE_INLINE patch::Target target_of(const Arguments& args, int row_member, int col_member) {
  const Patches& p = args.patches;
  if (row_member >= p.a.count || col_member >= p.b.count) return {};
  const patch::Piece row = p.a.members[row_member];
  const patch::Piece col = p.b.members[col_member];
  const int block = find_key(p.c.keys, list_of(p.c, row.block), col.block);
  if (block < 0) return {};
  return {args.blocks.c_offsets[block] + row.first + col.first * row.whole,
          static_cast<unsigned short>(row.whole), static_cast<unsigned char>(row.length),
          static_cast<unsigned char>(col.length)};
}

SMMFORGE_INLINE void list_steps(const Arguments& args) {
  const int pair = warps_thing();
  const Patches& p = args.patches;
  await_earlier_kernels();
  if (pair >= args.count) return;
  match(args, pair, [&](int place, int left, int right) {
    p.steps[args.starts[pair] + place] = {p.a.bundles[p.a.numbers[left]],
                                          p.b.bundles[p.b.numbers[right]]};
  });
  if (lane_index() == 0) p.starts[pair + 1] = args.starts[pair + 1];
  if (lane_index() == 0 && pair == 0) p.starts[0] = 0;
  const int rows = p.a.panel_members;
  const int cols = p.b.panel_members;
  for (int piece = lane_index(); piece < rows * cols; piece += kWarpSize) {
    p.targets[Index{pair} * patch::targets_in(rows, cols) + piece] =
        target_of(args, args.pairs.lefts[pair] * rows + piece % rows,
                  args.pairs.rights[pair] * cols + piece / rows);
  }
}

}  // namespace smmforge::kernel::join
