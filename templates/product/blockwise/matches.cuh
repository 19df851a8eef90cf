// Finds the blocks that a row of A and a column of B have in common, up to one for each lane at a
// time.
#pragma once

#include "pattern/lists.cuh"
#include "product/blockwise/shares.cuh"

namespace smmforge::kernel::blockwise {

using Match = pattern::Overlap::Match;

class Matches {
 public:
  SMMFORGE_INLINE bool done() const { return next_ < 0; }

  // Returns true if the indices of the two lists are shorter than the lists themselves.
  static SMMFORGE_INLINE bool go_by_index(const pattern::Lists& rows, int row,
                                          const pattern::Lists& cols, int col) {
    const int words = smaller(rows.words_each, cols.words_each);
    return words > 0 && words < smaller(rows[row].length(), cols[col].length());
  }

  // The matches come in the order of k, over the lanes and then over the calls.
  SMMFORGE_INLINE Match next(const pattern::Lists& rows, int row, const pattern::Lists& cols,
                             int col, bool by_index) {
    if (by_index) {
      const pattern::Word* left = rows.words + Index{row} * rows.words_each;
      const pattern::Word* right = cols.words + Index{col} * cols.words_each;
      const int key = intersect(left, right, smaller(rows.words_each, cols.words_each));
      if (key < 0) return {};
      return {key, left[key >> 5].place_of(key), right[key >> 5].place_of(key)};
    }
    const pattern::Overlap overlap(rows[row], cols[col]);
    const Match match = overlap.match(next_ + lane_index());
    next_ = next_ + kWarpSize < overlap.candidates() ? next_ + kWarpSize : -1;
    return match;
  }

 private:
  // Returns this lane's key, or -1. In a round each lane compares two words of the two indices, and
  // the rounds go on until every lane has a key. Looking keys up one by one would leave most lanes
  // without one.
  SMMFORGE_INLINE int intersect(const pattern::Word* left, const pattern::Word* right, int words) {
    int key = -1;
    int found = 0;
    unsigned wanted = lane_index() == 0 ? ~0U << (next_ & 31) : ~0U;
    SMMFORGE_UNROLL_BY(1)
    for (int first = next_ >> 5; first < words && found <= kWarpSize; first += 2 * kWarpSize) {
      const int at = first + 2 * lane_index();
      const unsigned low = at < words ? left[at].bits & right[at].bits & wanted : 0;
      const unsigned high = at + 1 < words ? left[at + 1].bits & right[at + 1].bits : 0;
      wanted = ~0U;
      const Shares shares(count_bits(low) + count_bits(high));
      const auto [owner, rank] = shares.find(lane_index() - found);
      const unsigned their_low = shuffle(low, owner);
      const unsigned their_high = shuffle(high, owner);
      const bool is_low = rank < count_bits(their_low);
      const int mine =
          32 * (first + 2 * owner + (is_low ? 0 : 1)) +
          ranked_bit(is_low ? their_low : their_high, is_low ? rank : rank - count_bits(their_low));
      if (lane_index() >= found && lane_index() < found + shares.total()) key = mine;
      found += shares.total();
    }
    next_ = found > kWarpSize ? shuffle(key, kWarpSize - 1) + 1 : -1;
    return key;
  }

  // The search goes on from this key of the indices, or from this candidate if it does not use
  // them. It is -1 at the end.
  int next_ = 0;
};

}  // namespace smmforge::kernel::blockwise
