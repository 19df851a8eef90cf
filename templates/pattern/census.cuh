// These functors count and select blocks. An item is a stretch of consecutive blocks, and has a
// warp.
#pragma once

#include "common/items.cuh"
#include "pattern/lists.cuh"

namespace smmforge::kernel::pattern {

// Sums up a set of blocks. The tally of a set is the sum of those of its parts.
struct Tally {
  static constexpr int kDigestWords = 4;

  int count = 0;
  int neighbours = 0;  // This many blocks follow the one before them without a gap.
  Index length = 0;    // This counts their elements.
  // This is the sum of a 128-bit hash of each block's row and column.
  unsigned digest[kDigestWords] = {};
};

// These are the blocks whose norm is not under the threshold, or without norms all of them.
struct HeavyBlocks {
  Blocks blocks;
  int count;  // This includes the light ones.
  const double* norms = nullptr;
  double threshold = 0;
  int stretch_length = 0;

  // A NaN is heavy.
  SMMFORGE_INLINE bool has(int at) const { return norms == nullptr || !(norms[at] < threshold); }

  SMMFORGE_INLINE Range stretch(Index number) const {
    const Index begin = number * stretch_length;
    return {static_cast<int>(smaller<Index>(begin, count)),
            static_cast<int>(smaller<Index>(begin + stretch_length, count))};
  }
};

struct TallyStretch {
  static constexpr const char* kName = "tally_stretch";
  HeavyBlocks heavy;
  Tally* tallies;
  int* counts;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Blocks& blocks = heavy.blocks;
    const Range stretch = heavy.stretch(item);
    Tally mine;
    for (Index at = stretch.begin + lanes.index; at < stretch.end; at += lanes.count) {
      const int row = blocks.rows[at];
      const int col = blocks.lists.keys[at];
      const int before = static_cast<int>(larger<Index>(at - 1, 0));
      const bool follows = blocks.rows[before] == row && blocks.lists.keys[before] + 1 == col;
      const int length = blocks.row_sizes[row] * blocks.col_sizes[col];
      if (!heavy.has(static_cast<int>(at))) continue;
      ++mine.count;
      mine.neighbours += follows && heavy.has(before) ? 1 : 0;
      mine.length += length;
      unsigned long long hash = static_cast<unsigned long long>(row) << 32 | col;
      for (int word = 0; word < Tally::kDigestWords; word += 2) {
        hash = scrambled(hash);
        mine.digest[word] += static_cast<unsigned>(hash);
        mine.digest[word + 1] += static_cast<unsigned>(hash >> 32);
      }
    }
    // A double holds each of these sums exactly.
    Tally all{static_cast<int>(lanes.sum(mine.count)), static_cast<int>(lanes.sum(mine.neighbours)),
              static_cast<Index>(lanes.sum(static_cast<double>(mine.length)))};
    for (int word = 0; word < Tally::kDigestWords; ++word)
      all.digest[word] = static_cast<unsigned>(static_cast<Index>(lanes.sum(mine.digest[word])));
    if (lanes.index != 0) return;
    tallies[item] = all;
    if (counts != nullptr) counts[item] = all.count;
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

// Lists the offsets of the heavy blocks. If it is given `starts`, it lists their pattern too.
struct Select {
  static constexpr const char* kName = "select";
  HeavyBlocks heavy;
  const int* firsts;  // These are the prefix sums of the stretches' counts.
  Index* old_offsets;
  int row_count;
  int* starts = nullptr;
  int* rows = nullptr;
  int* keys = nullptr;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Range stretch = heavy.stretch(item);
    int listed = firsts[item];
    for (Index first = stretch.begin; first < stretch.end; first += lanes.count) {
      const bool exists = first + lanes.index < stretch.end;
      const int at = static_cast<int>(exists ? first + lanes.index : first);
      const bool kept = exists && heavy.has(at);
      const Range rank = lanes.rank(kept);
      if (kept) old_offsets[listed + rank.begin] = heavy.blocks.offsets[at];
      if (exists && starts != nullptr) list(at, listed + rank.begin, kept);
      listed += rank.end;
    }
  }

 private:
  // The first block of a row also starts the empty rows before it, and the last block of all starts
  // those after it.
  SMMFORGE_INLINE void list(int at, int place, bool kept) const {
    const int row = heavy.blocks.rows[at];
    if (kept) {
      rows[place] = row;
      keys[place] = heavy.blocks.lists.keys[at];
    }
    for (int r = at == 0 ? 0 : heavy.blocks.rows[at - 1] + 1; r <= row; ++r) starts[r] = place;
    if (at + 1 < heavy.count) return;
    for (int r = row; r < row_count; ++r) starts[r + 1] = place + (kept ? 1 : 0);
  }
};

}  // namespace smmforge::kernel::pattern
