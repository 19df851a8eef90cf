// Which blocks a matrix has and where they are, in a back end's memory. A pattern never changes.
#pragma once

#include <map>

#include "generator/pattern/family.hpp"
#include "runtime/ops/blocks/host_pattern.hpp"
#include "runtime/ops/blocks/queue.hpp"

namespace smmforge::ops {

using pattern::Symmetry;

// Returns the number of blocks of each size.
std::map<int, int> count_sizes(std::span<const int> sizes);

// How one side of a matrix is cut into blocks.
struct Partition {
  Partition(const Queue& queue, std::vector<int> block_sizes);

  int count() const { return static_cast<int>(sizes.size()); }
  double mean() const { return static_cast<double>(side) / std::max(count(), 1); }
  size_t bytes() const { return storage.bytes(); }

  const uint64_t serial;
  const std::vector<int> sizes;
  const std::map<int, int> size_counts;
  int64_t side = 0;
  int largest = 0;
  Storage storage;
  const int* on_device = nullptr;  // the sizes
  const int* firsts = nullptr;     // their prefix sums
};

using SharedPartition = std::shared_ptr<const Partition>;

SharedPartition partition_of(const Queue& queue, const std::vector<int>& sizes);

// Refuses, with the first difference.
void check_same(const Partition& x, const char* x_name, const Partition& y, const char* y_name);

// Sorted lists that are not yet a pattern.
struct Lists : pattern::Arrays {
  explicit Lists(const Queue& queue, int keys_in_all = 0) : storage(queue), count(keys_in_all) {}

  // These allocate the keys and rows, and the lengths and offsets.
  void make_room_for_names();
  void make_room_for_places();

  // Allocates an index if that pays for so many lists of keys below `width`, and says if it did.
  bool make_room_for_index(int lists, int width);

  // Returns the lists with such an index, which it makes unless they have it already.
  pattern::Lists indexed(const Queue& queue, int lists, int width);

  Storage storage;
  int count;
};

// What a pattern is besides its blocks.
struct Frame {
  SharedPartition rows;
  SharedPartition cols;
  Symmetry symmetry = Symmetry::kGeneral;
};

// Refuses a symmetry on sides that differ.
void check_frame(const Frame& frame, const char* name);

struct Pattern : Frame {
  size_t bytes() const { return storage.bytes(); }
  bool is_general() const { return symmetry == Symmetry::kGeneral; }
  bool is_full() const { return count == int64_t{rows->count()} * cols->count(); }

  uint64_t serial;  // no other pattern of the process has had it
  Storage storage;
  int count;
  pattern::Blocks blocks;
  int64_t length = 0;          // the elements that a buffer of its values needs
  double neighbour_share = 0;  // of the blocks whose next one in the row is present too
};

using SharedPattern = std::shared_ptr<const Pattern>;

// Returns the pattern that has this tally. `list` must place its blocks side by side. Where the
// queue remembers the pattern, `list` is not called, and what was planned for it serves again.
// Patterns are told apart by the tally's digest of 128 bits.
SharedPattern pattern_with(const Queue& queue, const Frame& frame, const pattern::Tally& tally,
                           const std::function<Lists()>& list);

// This does the same, but first waits for the tally. The pattern is ready in the stream's order.
SharedPattern packed_pattern(const Queue& queue, const HostPattern& host, Symmetry symmetry);

// With its blocks where the host's are.
SharedPattern placed_pattern(const Queue& queue, const HostPattern& host);

SharedPattern diagonal_pattern(const Queue& queue, const SharedPartition& side);

// All the blocks that the symmetry stores.
SharedPattern full_pattern(const Queue& queue, const Frame& frame);

HostPattern pattern_on_host(const Queue& queue, const Pattern& pattern);

// How many threads should share a block, for about that many elements each.
int lanes_for(const Pattern& pattern, int elements_each = 6);

}  // namespace smmforge::ops
