#include "runtime/ops/product/panels.hpp"

#include "runtime/ops/validate.hpp"

namespace smmforge::ops::product {

pattern::Lists PlacedCut::groups(int64_t together, Storage& storage) const {
  std::vector<int> lists;
  for (int64_t first = 0; first < count(); first += together)
    lists.push_back(static_cast<int>(first));
  lists.push_back(count());
  const size_t starts = lists.size();
  for (const patch::Piece& piece : host.pieces) lists.push_back(piece.block);
  const int* const both = storage.copy_of(lists);
  return {both, both + starts};
}

Panels::Panels(const Request& request, const Listing& listing, const PlacedCut& cut,
               const PlacedCut& depth, int units, int members)
    : side(cut),
      scratch_queue_{request.queue.context, request.queue.stream, Lifetime::kCall},
      scratch_(scratch_queue_),
      lists_(Uniter(scratch_queue_, {.groups = {.members = cut.groups(members, scratch_),
                                                .lists = listing.pattern->blocks.lists,
                                                .spans = depth.spans},
                                     .count = kernel::ceil_div(cut.count(), members),
                                     .width = depth.count()})
                 .list("the number of bundles")) {
  fill_ = {.panels = {.members = cut.pieces,
                      .count = cut.count(),
                      .panel_members = members,
                      .lists = lists_.indexed(
                          scratch_queue_, kernel::ceil_div(cut.count(), members), depth.count()),
                      .bundles = scratch_.room_for<kernel::patch::Bundle>(bundles())},
           .panel_of = lists_.rows,
           .depths = depth.pieces,
           .operand = listing.pattern->blocks.lists,
           .source = listing.source(nullptr),
           .units = units,
           .element_bytes = size_of(request.type),
           .header = header_bytes(request),
           .pieces = scratch_.room_for<int>(bundles() + 1),
           .places = scratch_.room_for<int>(bundles() + 1)};
  scratch_queue_.each(planning::family(), fill_, bundles());
  const int64_t places = scratch_queue_.accumulate(fill_.places, bundles());
  if (places > UINT32_MAX)
    fail(Code::kOutOfMemory, "a packed operand is past the limit of 128 GiB");
  packed_bytes = places * kernel::patch::kPlaceBytes;
  pieces = static_cast<int>(scratch_queue_.accumulate(fill_.pieces, bundles()));
}

kernel::pack::Pack Panels::place(Storage& kept) {
  fill_.origins = kept.room_for<kernel::pack::Origin>(pieces);
  scratch_queue_.each(planning::family(), fill_, bundles());
  return {.origins = fill_.origins, .units = fill_.units, .header = fill_.header};
}

int header_bytes(const Request& request) {
  if (request.masked) return kernel::masked::kHeaderBytes;
  return request.filtered ? kernel::patch::kHeaderBytes : 0;
}

std::vector<patch::Shape> patch_shapes(const std::map<int, int>& rows,
                                       const std::map<int, int>& cols,
                                       const std::map<int, int>& depth, Type type,
                                       patch::Neighbours neighbours) {
  const int quads = patch::PieceCounts(depth, type).quads;
  const patch::PieceCounts row_pieces(rows, type);
  const patch::PieceCounts col_pieces(cols, type);
  std::multimap<int64_t, patch::Shape, std::greater<>> by_area;
  for (const auto& [units_m, down] : row_pieces.by_units) {
    for (const auto& [units_n, across] : col_pieces.by_units) {
      by_area.emplace(units_m * down * units_n * across,
                      patch::Shape{units_m, units_n, quads, type, patch::fill_near(neighbours)});
    }
  }
  std::vector<patch::Shape> shapes;
  for (const auto& [area, shape] : by_area) shapes.push_back(shape);
  if (shapes.empty()) shapes.push_back({.type = type});
  return shapes;
}

std::vector<patch::Shape> patch_shapes(const Request& request) {
  const Pattern& a = *request.factors.a.pattern;
  const Pattern& b = *request.factors.b.pattern;
  std::vector<patch::Shape> shapes =
      patch_shapes(a.rows->size_counts, b.cols->size_counts, b.rows->size_counts, request.type,
                   request.neighbours());
  for (patch::Shape& shape : shapes) shape.masked = request.masked;
  return shapes;
}

}  // namespace smmforge::ops::product
