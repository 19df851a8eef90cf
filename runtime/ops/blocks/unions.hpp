// Patterns made from other patterns, on the device. The host learns only their sizes.
#pragma once

#include "runtime/ops/blocks/census.hpp"
#include "runtime/ops/blocks/pattern.hpp"

namespace smmforge::ops {

// The two passes of templates/pattern/unite. The first is done by the constructor, which waits.
class Uniter {
 public:
  using Arguments = kernel::unite::Arguments;

  // `source` has one of the sources, the count and the width.
  Uniter(const Queue& queue, const Arguments& source);

  // The lists are the rows of the frame, which gives the count and the width.
  Uniter(const Queue& queue, const Frame& frame, const Arguments& source);

  const pattern::Summary& summary() const { return summary_; }

  // `what` names the number of keys, which has a limit. Only one that was given a frame can make a
  // pattern.
  Lists list(const char* what) &&;
  SharedPattern pattern(const char* what) &&;

 private:
  Lists written();

  Queue queue_;
  Frame frame_;
  Arguments args_;
  Lists lists_;
  Buffer first_elements_;
  pattern::Summary summary_;
};

// Blocks that go into a union.
struct BlockSet {
  const int* rows;
  const int* cols;
  int count;
  bool mirrored;  // each also stands for its mirror image
  // This is given if the blocks are listed row by row. Mirrored ones must then lie on or above the
  // diagonal.
  const int* starts = nullptr;
  const pattern::Word* words = nullptr;  // Such rows may have an index.
};

// Of a frame with a symmetry, those on and above the diagonal.
SharedPattern united(const Queue& queue, const Frame& frame, std::span<const BlockSet> sets);

struct PatternView {
  SharedPattern stored;
  bool transposed = false;
  bool conjugated = false;

  const SharedPartition& rows() const { return transposed ? stored->cols : stored->rows; }
  const SharedPartition& cols() const { return transposed ? stored->rows : stored->cols; }
  PatternView flipped() const { return {stored, !transposed, conjugated}; }
  pattern::View view() const { return {stored->symmetry, transposed, conjugated}; }
  BlockSet blocks() const;

  // Whether it has other blocks than it would untransposed.
  bool moves_blocks() const { return transposed && stored->is_general(); }
};

SharedPattern united(const Queue& queue, const Frame& frame, std::span<const PatternView> views);

// Where a view has the blocks of some pattern.
struct Lookup {
  size_t bytes() const { return storage.bytes(); }

  Storage storage;
  const int* numbers = nullptr;  // of the stored blocks; null if the patterns are the same
  const Index* offsets = nullptr;
};

// It lasts no longer than the view's pattern.
std::shared_ptr<const Lookup> look_up(const Queue& queue, const Pattern& wanted,
                                      const PatternView& in);

// Every block of a view, by rows.
struct Listing : PatternView {
  Listing(const Queue& queue, const PatternView& of);

  pattern::Source source(const void* values) const { return {values, lookup->offsets, view()}; }

  // Beyond those of the stored pattern.
  size_t bytes() const { return (pattern == stored ? 0 : pattern->bytes()) + lookup->bytes(); }

  SharedPattern pattern;  // general
  std::shared_ptr<const Lookup> lookup;
};

// The blocks whose norm is not under the threshold, and their offsets in `all`.
struct Selection {
  Selection(const Queue& queue, const SharedPattern& all, const double* norms, double threshold);

  Buffer offsets;
  Census census;  // It is kept because freeing its arrays now would delay the next launch.
  SharedPattern pattern;
};

}  // namespace smmforge::ops
