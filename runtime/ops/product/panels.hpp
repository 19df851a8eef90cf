// An operand's pieces of one width, gathered into panels and bundles; see
// templates/product/patch/arguments.cuh.
#pragma once

#include "generator/product/patch/cut.hpp"
#include "runtime/ops/product/route.hpp"

namespace smmforge::plan {

struct Panels {
  // `pattern` lists the operand by k: A's columns, or B's rows.
  Panels(const BlockPattern& pattern, const patch::Cut& cut, const patch::Cut& depth,
         int piece_units, int panel_members, int element_bytes, int header);

  int count() const { return static_cast<int>(starts.size()) - 1; }

  const patch::Cut& side;
  int units;
  int members;  // of a panel

  // In the order of k, as they are packed.
  std::vector<kernel::patch::Bundle> bundles;
  std::vector<kernel::chores::Origin> origins;
  std::vector<int> blocks;
  size_t packed_bytes = 0;

  // For each panel, the pieces of k at which it has a bundle, and that bundle's number.
  std::vector<int> starts;
  std::vector<int> depths;
  std::vector<int> numbers;
};

}  // namespace smmforge::plan
