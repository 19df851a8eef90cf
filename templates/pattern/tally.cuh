// A tally is all that the host must know of a set of blocks: how much memory they need, and whether
// the context already has their pattern.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::pattern {

// The tally of a set is the sum of those of its parts.
struct Tally {
  Index count = 0;
  Index neighbours = 0;  // This many blocks follow the one before them without a gap.
  Index length = 0;      // This counts their elements.
  // This is the sum of a 128-bit hash of each block's row and column.
  unsigned long long digest[2] = {};

  SMMFORGE_INLINE void add_block(int row, int col, int elements, int more_neighbours) {
    const unsigned long long hash = scrambled(static_cast<unsigned long long>(row) << 32 | col);
    *this += {1, more_neighbours, elements, {hash, scrambled(hash)}};
  }

  SMMFORGE_INLINE void operator+=(const Tally& other) {
    count += other.count;
    neighbours += other.neighbours;
    length += other.length;
    digest[0] += other.digest[0];
    digest[1] += other.digest[1];
  }

  // Returns the sum of the lanes' tallies.
  SMMFORGE_INLINE Tally over(auto lanes) const {
    return {lanes.sum(count),
            lanes.sum(neighbours),
            lanes.sum(length),
            {lanes.sum(digest[0]), lanes.sum(digest[1])}};
  }

 private:
  // This is the mixing step of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014), with the constants
  // of Stafford's variant 13.
  static SMMFORGE_INLINE unsigned long long scrambled(unsigned long long bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
};

// Describes the products of blocks that make a pattern. Doubles hold these counts exactly, in
// whatever order they are added.
struct Totals {
  double products = 0;
  double multiply_adds = 0;
  double skipped = 0;  // The filter drops this many products.
};

struct Summary {
  Tally tally;
  Totals totals;
};

}  // namespace smmforge::kernel::pattern
