// These memory-bound functors run before and after the patch kernel.
#pragma once

#include "common/items.cuh"
#include "product/masked/arguments.cuh"

namespace smmforge::kernel::pack {

// Where a packed piece comes from.
struct alignas(8) Origin {
  Index offset;    // of its first element
  unsigned place;  // as in a bundle
  int entry;       // of its block, among the weights
  unsigned short down;
  unsigned short along;  // the stride over k
  unsigned char rows;
  unsigned char depth;
  unsigned char reading;
  unsigned char followers;  // in its bundle, if it is the first
};

// For each piece. This is where transposes, symmetry and the caller's offsets end.
struct Pack {
  static constexpr const char* kName = "pack";
  const Origin* origins;
  int units;
  const void* values = nullptr;
  const double* weights = nullptr;                      // null without a filter
  const masked::BlockWeights* block_weights = nullptr;  // null unless the pieces are masked
  int header = 0;
  char* packed = nullptr;

  template <class T>
  SMMFORGE_INLINE void run(Index piece, auto lanes) const {
    const Origin origin = origins[piece];
    const T* corner = static_cast<const T*>(values) + origin.offset;
    char* start = packed + Index{origin.place} * patch::kPlaceBytes;
    if (weights != nullptr) {
      double heaviest = 0;
      for (int i = lanes.index; i <= origin.followers; i += lanes.count)
        heaviest = larger(heaviest, weights[origins[piece + i].entry]);
      heaviest = lanes.most(heaviest);
      if (lanes.index == 0)
        *reinterpret_cast<patch::Header*>(start) = {weights[origin.entry], heaviest};
    }
    if (block_weights != nullptr) {
      using Word = unsigned long long;
      const auto* words = reinterpret_cast<const Word*>(block_weights + origin.entry);
      for (unsigned i = lanes.index; i < sizeof(masked::BlockWeights) / sizeof(Word);
           i += lanes.count)
        reinterpret_cast<Word*>(start + sizeof(patch::Header))[i] = words[i];
    }
    T* to = reinterpret_cast<T*>(start + header);
    const int per_unit = 256 / units + 1;  // divides a piece's few fragments by the units
    each_element(
        lanes, units * ceil_div<int>(origin.depth, 4) * kWarpSize,
        [&](int e) {
          const int quad = e / kWarpSize * per_unit >> 8;
          const int row = e / 4 - quad * units * 8;
          const int k = quad * 4 + e % 4;
          return row < origin.rows && k < origin.depth
                     ? corner[row * origin.down + k * origin.along]
                     : T{};
        },
        [&](int e, T value) { to[e] = pattern::Reading{origin.reading}(value); });
  }
};

// For each column of each piece of each cut patch. The parts are added in their order.
struct AddParts {
  static constexpr const char* kName = "add_parts";
  const void* partials;
  const patch::Target* targets;  // of the first cut patch
  patch::Jobs jobs;
  patch::Geometry geometry;
  void* c;
  Scaling scaling;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const int col = static_cast<int>(item % (8 * geometry.units_n));
    const patch::Target target = targets[item / (8 * geometry.units_n)];
    const Index part_elements = Index{jobs.cut} * geometry.pieces() * geometry.piece_elements();
    for (int row = lanes.index; row < target.rows && col < target.cols; row += lanes.count) {
      const T* first = static_cast<const T*>(partials) + (item * 8 * geometry.units_m + row);
      T* address = static_cast<T*>(c) + target.offset + target.place(row, col);
      const T old = scaling.times_beta(address);
      T sum{};
      SMMFORGE_UNROLL_BY(8)
      for (int part = 0; part < jobs.parts; ++part) sum = sum + first[part * part_elements];
      *address = pattern::Reading{target.reading}(scaling.times_alpha(sum)) + old;
    }
  }
};

using Functors = FunctorList<Pack, AddParts>;

}  // namespace smmforge::kernel::pack
