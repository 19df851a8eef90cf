// The request of a dense call, which its ranks write and the leader reads. It holds, in turn:
//
//   the routine's arguments, and the key of its state;
//   the count of results, and for each a Piece and its tiles;
//   the count of inputs, and for each an Input, and if it is sent a Piece, its tiles and its
//   values.
//
// A rank's values of the results come back in its own request, side by side, from where the count
// of inputs stood. So they need no memory of their own, and each rank has touched its pages itself.
// The reply holds only the Keeper and the routine's numbers.
#pragma once

#include "runtime/ops/dense/matrix.hpp"

namespace smmforge::cp2k {

using dense::Tile;

// One rank's share of a matrix.
struct Piece {
  Type type;
  int rows;  // of the whole matrix
  int cols;
  bool is_sparse;    // If so, the elements outside all ranks' tiles are zeros.
  int64_t owned;     // If not, the rank has this many elements, though it may send fewer.
  int64_t tiles;     // This many follow.
  int64_t elements;  // The tiles' offsets count within so many values.

  size_t tile_words() const { return tiles * sizeof(Tile) / sizeof(double); }
  size_t value_words() const { return elements * size_of(type) / sizeof(double); }
};

// A key names something that stays on the GPU between calls. Its upper half is a rank in the job,
// and each calling rank gives its own. The leader uses the least, which is its delegate's.
using Key = uint64_t;
inline constexpr Key kNoKey = ~Key{0};

struct Keeper {
  uint64_t rank;  // whose keys the leader has used
};

struct Input {
  enum class Source { kSent, kKept, kEarlierInput };

  Source source = Source::kSent;
  int earlier = 0;   // the input that this one repeats
  Key key = kNoKey;  // A matrix that is sent with a key is kept.
};

}  // namespace smmforge::cp2k
