#include "generator/product/patch/cut.hpp"

#include <algorithm>

namespace smmforge::patch {
namespace {

using kernel::ceil_div;

// Calls take(piece) for as few pieces as may be, of nearly equal numbers of grains.
template <class Take>
void cut_blocks(std::span<const int> sizes, std::span<const int> order, int grain, Type type,
                const Take& take) {
  const int most = 8 * most_units(type);
  for (int at = 0; at < std::ssize(sizes); ++at) {
    const int block = order.empty() ? at : order[at];
    const int size = sizes[block];
    for (int left = ceil_div(size, most), first = 0; left > 0; --left) {
      const int length =
          std::min(grain * ceil_div(ceil_div(size - first, grain), left), size - first);
      take(Piece{block, first, length, size});
      first += length;
    }
  }
}

void find_spans(Cut& cut, size_t blocks) {
  cut.spans.resize(blocks);
  for (int at = 0; at < std::ssize(cut.pieces); ++at) {
    kernel::Range& span = cut.spans[cut.pieces[at].block];
    span = {span.end == 0 ? at : span.begin, at + 1};
  }
}

}  // namespace

std::map<int, Cut> cut_side(std::span<const int> sizes, Type type, bool by_parity,
                            std::span<const int> order) {
  std::map<int, Cut> cuts;
  cut_blocks(sizes, order, 8, type,
             [&](Piece piece) { cuts[ceil_div(piece.length, 8)].pieces.push_back(piece); });
  for (auto& [units, cut] : cuts) {
    if (by_parity)
      std::stable_partition(cut.pieces.begin(), cut.pieces.end(),
                            [](Piece piece) { return piece.block % 2 == 0; });
    find_spans(cut, sizes.size());
  }
  return cuts;
}

DepthCut cut_depth(std::span<const int> sizes, Type type) {
  DepthCut cut;
  cut_blocks(sizes, {}, 4, type, [&](Piece piece) {
    const int quads = ceil_div(piece.length, 4);
    cut.quads = cut.pieces.empty() || cut.quads == quads ? quads : 0;
    cut.pieces.push_back(piece);
  });
  find_spans(cut, sizes.size());
  return cut;
}

PieceCounts::PieceCounts(const std::map<int, int>& blocks, Type type) {
  std::vector<int> sizes;
  sizes.reserve(blocks.size());
  for (const auto& [size, count] : blocks) sizes.push_back(size);
  const auto count_of = [&](Piece piece) { return blocks.at(piece.whole); };
  for (const auto& [units, cut] : cut_side(sizes, type)) {
    for (const Piece piece : cut.pieces) by_units[units] += count_of(piece);
  }
  const DepthCut depth = cut_depth(sizes, type);
  for (const Piece piece : depth.pieces) of_depth += count_of(piece);
  quads = depth.quads;
}

}  // namespace smmforge::patch
