#include "runtime/dropin/cp2k/dense/part.hpp"

namespace smmforge::cp2k {

void Part::add_tiles(std::vector<Tile>& tiles, const Tile& whole) {
  constexpr int kMostRows = 128;
  constexpr int kMostCols = 32;
  for (int j = 0; j < whole.cols; j += kMostCols) {
    for (int i = 0; i < whole.rows; i += kMostRows) {
      tiles.push_back({whole.offset + i + int64_t{j} * whole.stride, whole.stride, whole.row + i,
                       whole.col + j, std::min(kMostRows, whole.rows - i),
                       std::min(kMostCols, whole.cols - j), whole.mirror});
    }
  }
}

Piece Part::write_tiles(offload::Outbox& request, const std::vector<Tile>& tiles, int64_t elements,
                        std::optional<int64_t> owned) const {
  const Piece piece{type_, rows_, cols_, !owned, owned.value_or(0), std::ssize(tiles), elements};
  request.put(piece);
  std::ranges::copy(std::as_bytes(std::span(tiles)),
                    reinterpret_cast<std::byte*>(request.append(piece.tile_words())));
  return piece;
}

}  // namespace smmforge::cp2k
