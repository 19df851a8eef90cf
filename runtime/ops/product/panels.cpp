#include "runtime/ops/product/panels.hpp"

#include <numeric>

#include "generator/core/error.hpp"
#include "runtime/ops/product/plan.hpp"

namespace smmforge::plan {

Panels::Panels(const BlockPattern& pattern, const patch::Cut& cut, const patch::Cut& depth,
               int piece_units, int panel_members, int element_bytes, int header)
    : side(cut),
      units(piece_units),
      members(panel_members),
      starts(kernel::ceil_div<size_t>(cut.pieces.size(), members) + 1) {
  using namespace kernel::patch;
  for (int d = 0; d < std::ssize(depth.pieces); ++d) {
    const int row = depth.pieces[d].block;
    const int quads = kernel::ceil_div(depth.pieces[d].length, 4);
    int panel_end = 0;
    for (int at = pattern.starts[row]; at < pattern.starts[row + 1]; ++at) {
      for (int member = side.firsts[pattern.keys[at]]; member < side.firsts[pattern.keys[at] + 1];
           ++member) {
        if (member >= panel_end) {
          const int panel = member / members;
          panel_end = (panel + 1) * members;
          ++starts[panel + 1];
          bundles.push_back({static_cast<unsigned>(packed_bytes / kPlaceBytes),
                             static_cast<unsigned>(quads) << kMostMembers});
          origins.push_back({panel, d, static_cast<int>(blocks.size())});
        }
        bundles.back().contents |= 1U << (member - (panel_end - members));
        blocks.push_back(at);
        packed_bytes += piece_bytes(units, quads, element_bytes, header);
      }
    }
    if (packed_bytes / kPlaceBytes > UINT32_MAX)
      refuse("a packed operand is past the limit of 128 GiB");
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  depths.resize(bundles.size());
  numbers.resize(bundles.size());
  for (int number = 0; number < std::ssize(bundles); ++number) {
    const int to = next[origins[number].panel]++;
    depths[to] = origins[number].depth;
    numbers[to] = number;
  }
}

std::vector<patch::Shape> patch_shapes(const BlockPattern& a_cols, const BlockPattern& b,
                                       Type type) {
  const int quads = patch::cut_depth(b.row_sizes, type).quads;
  const patch::Fill fill = patch::fill_near((a_cols.neighbour_share() + b.neighbour_share()) / 2);
  const std::map<int, patch::Cut> cols = patch::cut_side(b.col_sizes, type);
  std::multimap<size_t, patch::Shape, std::greater<>> by_area;
  for (const auto& [units_m, down] : patch::cut_side(a_cols.col_sizes, type)) {
    for (const auto& [units_n, across] : cols) {
      by_area.emplace(units_m * down.pieces.size() * units_n * across.pieces.size(),
                      patch::Shape{units_m, units_n, quads, type, fill});
    }
  }
  std::vector<patch::Shape> shapes;
  for (const auto& [area, shape] : by_area) shapes.push_back(shape);
  if (shapes.empty()) shapes.push_back({.type = type});
  return shapes;
}

}  // namespace smmforge::plan
