#include "runtime/dropin/cp2k/sparse/crop.hpp"

namespace smmforge::cp2k {
namespace {

// For each line of blocks, returns the lines within it that are in the range.
std::vector<kernel::Range> inside_each(const std::vector<int>& sizes, kernel::Range range) {
  std::vector<kernel::Range> parts;
  for (int first = 0; const int size : sizes) {
    parts.push_back(
        {std::clamp(range.begin - first, 0, size), std::clamp(range.end - first, 0, size)});
    first += size;
  }
  return parts;
}

}  // namespace

distributed::HeldBlocks Crop::of(const distributed::Shape& shape,
                                 const distributed::Blocks& blocks) const {
  const std::vector<kernel::Range> in_rows = inside_each(shape.row_sizes, rows);
  const std::vector<kernel::Range> in_cols = inside_each(shape.col_sizes, cols);
  distributed::HeldBlocks held;
  // A mirror has the sign -1 or 1, and a stored block has 0.
  const auto add = [&](distributed::Block block, int mirror) {
    const int m = shape.row_sizes[block.row];
    const int n = shape.col_sizes[block.col];
    const kernel::Range down = in_rows[block.row];
    const kernel::Range across = in_cols[block.col];
    const int64_t within = int64_t{down.end - down.begin} * (across.end - across.begin);
    if (within == 0 && outside == 0) return;
    const bool is_unchanged =
        (within == 0 || inside == 1) && (within == shape.length(block) || outside == 1);
    if (mirror != 0 || !is_unchanged) {
      offload::Words& copy = held.parcels.emplace_back(shape.length(block));
      for (int64_t e = 0; e < std::ssize(copy); ++e) {
        const int64_t i = e % m;
        const int64_t j = e / m;
        const bool is_inside =
            i >= down.begin && i < down.end && j >= across.begin && j < across.end;
        const double factor = (is_inside ? inside : outside) * (mirror < 0 ? -1 : 1);
        copy[e] = factor == 0 ? 0 : factor * block.values[mirror != 0 ? j + i * n : e];
      }
      block.values = copy.data();
    }
    held.blocks.push_back(block);
  };
  for (const distributed::Block& block : blocks) {
    add(block, 0);
    if (shape.symmetry != ops::Symmetry::kGeneral && block.row != block.col)
      add({block.col, block.row, block.values},
          shape.symmetry == ops::Symmetry::kSymmetric ? 1 : -1);
  }
  return held;
}

}  // namespace smmforge::cp2k
