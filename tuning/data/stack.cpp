#include "tuning/data/stack.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace smmforge {
namespace {

// Closes the gaps between one buffer's blocks. Each keeps its offset modulo 16, and so its
// alignment.
void close_gaps(std::vector<StackEntry>& entries, int32_t StackEntry::*offset,
                int32_t StackEntry::*rows, int32_t StackEntry::*cols) {
  std::map<int32_t, int64_t> places;  // first each block's end, then how far it moves
  for (const StackEntry& e : entries) {
    places[e.*offset] = std::max(places[e.*offset], e.*offset + int64_t{e.*rows} * e.*cols);
  }
  int64_t end = 0;
  int64_t shift = 0;
  for (auto& [start, place] : places) {
    shift += std::max<int64_t>(start - end, 0) / 16 * 16;
    end = std::max(end, std::exchange(place, shift));
  }
  for (StackEntry& e : entries) e.*offset -= static_cast<int32_t>(places[e.*offset]);
}

}  // namespace

Stack compacted(Stack stack) {
  std::vector<StackEntry> entries = std::exchange(stack.entries, {});
  close_gaps(entries, &StackEntry::a, &StackEntry::m, &StackEntry::k);
  close_gaps(entries, &StackEntry::b, &StackEntry::k, &StackEntry::n);
  close_gaps(entries, &StackEntry::c, &StackEntry::m, &StackEntry::n);
  stack.a_length = stack.b_length = stack.c_length = 0;
  for (const StackEntry& entry : entries) stack.add(entry);
  return stack;
}

}  // namespace smmforge
