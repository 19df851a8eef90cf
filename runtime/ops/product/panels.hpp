// An operand's pieces of one width, gathered into panels and bundles; see
// templates/product/patch/arguments.cuh.
#pragma once

#include "generator/product/patch/cut.hpp"
#include "generator/product/planning/family.hpp"
#include "runtime/ops/product/route.hpp"

namespace smmforge::ops::product {

// A cut of one side, also on the device.
struct PlacedCut {
  PlacedCut(patch::Cut cut, Storage& storage)
      : host(std::move(cut)),
        pieces(storage.copy_of(host.pieces)),
        spans(storage.copy_of(host.spans)) {}

  // Lists of the blocks that each `together` consecutive pieces lie in.
  pattern::Lists groups(int64_t together, Storage& storage) const;

  int count() const { return static_cast<int>(host.pieces.size()); }

  patch::Cut host;
  const patch::Piece* pieces;
  const kernel::Range* spans;
};

class Panels {
 public:
  // `listing` is A by rows, or B by columns. It waits for the stream.
  Panels(const Request& request, const Listing& listing, const PlacedCut& cut,
         const PlacedCut& depth, int units, int members);

  // Completes the bundles, and says how to pack the pieces.
  kernel::pack::Pack place(Storage& kept);

  const planning::Panels& view() const { return fill_.panels; }
  int count() const { return kernel::ceil_div(side.count(), view().panel_members); }
  int bundles() const { return lists_.count; }

  const PlacedCut& side;
  int pieces = 0;
  size_t packed_bytes = 0;

 private:
  Queue scratch_queue_;
  Storage scratch_;
  Lists lists_;
  planning::FillBundles fill_{};
};

// Returns the bytes that each packed piece starts with.
int header_bytes(const Request& request);

// The patch kernels that a product needs, the one with most of the work first. There is at least
// one. Each side is given by its number of blocks of each size.
std::vector<patch::Shape> patch_shapes(const std::map<int, int>& rows,
                                       const std::map<int, int>& cols,
                                       const std::map<int, int>& depth, Type type,
                                       patch::Neighbours neighbours);
std::vector<patch::Shape> patch_shapes(const Request& request);

}  // namespace smmforge::ops::product
