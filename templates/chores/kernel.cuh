// The memory-bound kernels that a planned product runs before and after it multiplies.
#pragma once

#include "chores/arguments.cuh"
#include "common/warp.cuh"

namespace smmforge::kernel::chores {

inline constexpr int kWarps = kThreads / kWarpSize;

// A NaN weighs as much as anything can, so that it reaches the result.
SMMFORGE_INLINE double weight_of(const Weights& weights, int block) {
  const double weight =
      weights.norms[block] / (weights.limits != nullptr ? weights.limits[block] : 1.0);
  return weight >= 0 ? weight : infinity();
}

// A warp has several fragments in flight, each lane holding its own element of them.
template <class T>
SMMFORGE_INLINE void pack_piece(const Packing& p, const T* block, patch::Piece member,
                                patch::Piece depth, T* packed) {
  constexpr int kQuadsTogether = sizeof(T) > 8 ? 2 : 3;
  const int down = p.transposed != 0 ? depth.whole : 1;
  const int across = p.transposed != 0 ? 1 : member.whole;
  const int lane_row = lane_index() / 4;
  const T* corner = block + ((member.first + lane_row) * down + depth.first * across);
  for (int first = lane_index() % 4; first < round_up(depth.length, 4);
       first += 4 * kQuadsTogether) {
    T values[kQuadsTogether * patch::kMostUnits];
    SMMFORGE_UNROLL
    for (int i = 0; i < kQuadsTogether * patch::kMostUnits; ++i) {
      const int row = i % patch::kMostUnits * 8;
      const int k = first + i / patch::kMostUnits * 4;
      const bool exists = row + lane_row < member.length && k < depth.length;
      values[i] = exists ? load_constant(corner + (row * down + k * across)) : T{};
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < kQuadsTogether * patch::kMostUnits; ++i) {
      const int row = i % patch::kMostUnits * 8;
      const int k = first + i / patch::kMostUnits * 4;
      if (row >= 8 * p.units || k >= round_up(depth.length, 4)) continue;
      packed[patch::packed_index(row + lane_row, k, p.units)] = values[i];
    }
  }
}

// A thread block for each bundle, and a warp for each piece.
template <class T>
SMMFORGE_INLINE void pack(const Arguments& args) {
  const Packing& p = args.packing;
  await_earlier_kernels();
  const patch::Bundle bundle = p.bundles[block_x()];
  const Origin origin = p.origins[block_x()];
  const int header = p.weights.norms != nullptr ? patch::kHeaderBytes : 0;
  const int bytes = patch::piece_bytes(p.units, bundle.quads(), sizeof(T), header);
  unsigned left = bundle.members();
  for (int rank = 0; left != 0; ++rank, left &= left - 1) {
    if (rank % kWarps != thread_index() / kWarpSize) continue;
    const int block = p.blocks[origin.first + rank];
    char* packed = p.packed + (Index{bundle.place} * patch::kPlaceBytes + Index{rank} * bytes);
    pack_piece(p, static_cast<const T*>(p.values) + p.offsets[block],
               p.members[origin.panel * p.panel_members + lowest_bit(left)], p.depths[origin.depth],
               reinterpret_cast<T*>(packed + header));
    if (header != 0 && lane_index() == 0)
      *reinterpret_cast<double*>(packed) = weight_of(p.weights, block);
  }
}

template <class T>
SMMFORGE_INLINE T times_beta(const patch::Scaling& scaling, const T* old) {
  return scaling.beta_is(0) ? T{} : make_scalar<T>(scaling.beta_re, scaling.beta_im) * *old;
}

// A thread block for each piece of each cut patch. The parts are added in their order.
template <class T>
SMMFORGE_INLINE void combine(const Arguments& args) {
  const Combining& p = args.combining;
  const int elements = 64 * p.units_m * p.units_n;
  await_earlier_kernels();
  const patch::Target target =
      p.targets[block_x() / p.pieces * patch::targets_in(p.pieces, 1) + block_x() % p.pieces];
  const T alpha = make_scalar<T>(args.scaling.alpha_re, args.scaling.alpha_im);
  for (int e = thread_index(); e < target.rows * target.cols; e += kThreads) {
    const int row = e % target.rows;
    const int col = e / target.rows;
    const T* first = static_cast<const T*>(p.partials) +
                     (Index{block_x()} * elements + (row + col * 8 * p.units_m));
    T* address = static_cast<T*>(args.c) + target.offset + (row + col * target.stride);
    const T old = times_beta(args.scaling, address);
    T sum{};
    SMMFORGE_UNROLL_BY(8)
    for (int part = 0; part < p.jobs.parts; ++part)
      sum = sum + first[Index{part} * args.count * elements];
    *address = alpha * sum + old;
  }
}

// C = beta * C, with a warp for each block.
template <class T>
SMMFORGE_INLINE void scale(const Arguments& args) {
  constexpr int kTogether = 4;
  const Index block = Index{block_x()} * kWarps + thread_index() / kWarpSize;
  await_earlier_kernels();
  if (block >= args.count) return;
  T* values = static_cast<T*>(args.c) + args.blocks.offsets[block];
  const int length = args.blocks.lengths[block];
  for (int first = lane_index(); first < length; first += kTogether * kWarpSize) {
    T scaled[kTogether];
    SMMFORGE_UNROLL
    for (int i = 0; i < kTogether; ++i) {
      const int e = first + i * kWarpSize;
      scaled[i] = e < length ? times_beta(args.scaling, values + e) : T{};
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < kTogether; ++i) {
      if (first + i * kWarpSize < length) values[first + i * kWarpSize] = scaled[i];
    }
  }
}

SMMFORGE_INLINE void sift(const Arguments& args) {
  const Sifting& p = args.sifting;
  const Index entry = Index{block_x()} * kThreads + thread_index();
  await_earlier_kernels();
  if (entry >= args.count) return;
  const bool dropped =
      weight_of(p.a, p.pairs[2 * entry]) * weight_of(p.b, p.pairs[2 * entry + 1]) < 1;
  for (int i = 0; i < 6; ++i)
    p.sifted[6 * entry + i] = dropped && i == 0 ? 0 : p.stack[6 * entry + i];
}

}  // namespace smmforge::kernel::chores
