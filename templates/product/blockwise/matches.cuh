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

  // The matches come in the order of k, over the lanes and then over the calls.
  SMMFORGE_INLINE Match next(const pattern::Lists& rows, int row, const pattern::Lists& cols,
                             int col) {
    const pattern::List left = rows[row];
    const pattern::List right = cols[col];
    const int words = smaller(rows.words_each, cols.words_each);
    if (words > 0 && words < smaller(left.length(), right.length())) {
      const int key = intersect(left.words, right.words, words);
      if (key < 0) return {};
      return {key, left.words[key >> 5].find(key), right.words[key >> 5].find(key)};
    }
    const pattern::Overlap overlap(left, right);
    const Match match = overlap.match(next_ + lane_index());
    next_ = next_ + kWarpSize < overlap.candidates() ? next_ + kWarpSize : -1;
    return match;
  }

 private:
  // Returns this lane's key, or -1. A round compares 32 words of the two indices, and the rounds go
  // on until every lane has a key. Looking keys up one by one would leave most lanes without one.
  SMMFORGE_INLINE int intersect(const pattern::Word* left, const pattern::Word* right, int words) {
    int key = -1;
    int found = 0;
    unsigned wanted = lane_index() == 0 ? ~0U << (next_ & 31) : ~0U;
    for (int first = next_ >> 5; first < words && found <= kWarpSize; first += kWarpSize) {
      const int at = first + lane_index();
      const unsigned common = at < words ? left[at].bits & right[at].bits & wanted : 0;
      wanted = ~0U;
      const Shares shares(count_bits(common));
      const auto [owner, rank] = shares.find(lane_index() - found);
      const int mine = 32 * (first + owner) + ranked_bit(shuffle(common, owner), rank);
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
