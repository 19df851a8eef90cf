#include "runtime/dropin/cp2k/dense/block_part.hpp"

#include <numeric>

namespace smmforge::cp2k {
namespace {

std::vector<int> first_lines(const std::vector<int>& sizes) {
  std::vector<int> firsts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), firsts.begin(), 0);
  return firsts;
}

bool is_off_diagonal(const Shape& /*shape*/, const Block& block) { return block.row != block.col; }

bool is_computed_as_mirror(const Shape& shape, const Block& block) {
  return shape.computed(block.row, block.col).first != block.row;
}

}  // namespace

bool BlockPart::suits(const Shape& shape) {
  const int64_t elements = shape.rows() * shape.cols();
  return elements > 0 && elements <= 1 << 30;
}

std::shared_ptr<BlockPart> BlockPart::of(void* matrix, Writing writing) {
  std::unique_ptr<HostMatrix> view = kDbcsr.view(matrix);
  if (!suits(view->shape()))
    refuse("a sparse matrix that is empty or has room for over 2^30 elements is not covered");
  return std::make_shared<BlockPart>(std::move(view), writing);
}

BlockPart::BlockPart(std::unique_ptr<HostMatrix> matrix, Writing writing)
    : Part(kDbcsr.communicator(matrix->address()), Type::kF64,
           static_cast<int>(matrix->shape().rows()), static_cast<int>(matrix->shape().cols())),
      matrix_(std::move(matrix)),
      writing_(writing) {}

const Blocks& BlockPart::blocks() {
  if (!blocks_) blocks_ = matrix_->blocks();
  return *blocks_;
}

Piece BlockPart::write_blocks(offload::Outbox& request, const Blocks& blocks,
                              bool (*is_mirrored)(const Shape&, const Block&)) const {
  const Shape& cut = shape();
  const std::vector<int> rows = first_lines(cut.row_sizes);
  const std::vector<int> cols = first_lines(cut.col_sizes);
  const int sign = cut.symmetry == Symmetry::kAntisymmetric ? -1 : 1;
  const bool has_mirrors = cut.symmetry != Symmetry::kGeneral && is_mirrored != nullptr;
  std::vector<Tile> tiles;
  tiles.reserve(blocks.size());
  int64_t elements = 0;
  for (const Block& block : blocks) {
    const int height = cut.row_sizes[block.row];
    add_tiles(tiles, {elements, height, rows[block.row], cols[block.col], height,
                      cut.col_sizes[block.col], has_mirrors && is_mirrored(cut, block) ? sign : 0});
    elements += cut.length(block);
  }
  return write_tiles(request, tiles, elements, std::nullopt);
}

void BlockPart::send(offload::Outbox& request, ThreadPool& threads) {
  const Piece piece = write_blocks(request, blocks(), is_off_diagonal);
  distributed::copy_values(shape(), blocks(), request.append(piece.value_words()), threads);
}

Piece BlockPart::ask_for(offload::Outbox& request) {
  results_.clear();
  if (writing_.keeps_pattern) {
    results_ = blocks();
  } else {
    matrix_->block_count();  // It refuses a matrix that could not be written.
    const int rank = MpiCommunicator(communicator()).rank();
    const bool is_general = shape().symmetry == Symmetry::kGeneral;
    for (int row = 0; row < std::ssize(shape().row_sizes); ++row) {
      for (int col = is_general ? 0 : row; col < std::ssize(shape().col_sizes); ++col) {
        if (matrix_->owner(row, col) == rank) results_.push_back({row, col, nullptr});
      }
    }
  }
  return write_blocks(request, results_, writing_.as_product ? is_computed_as_mirror : nullptr);
}

const Blocks& BlockPart::results_in(const double* values) {
  for (Block& block : results_) {
    block.values = values;
    values += shape().length(block);
  }
  return results_;
}

// The host's own call may have given the matrix other arrays.
void BlockPart::compare(const double* values, Comparison& comparison) {
  matrix_ = kDbcsr.view(matrix_->address());
  comparison.add(shape(), results_in(values), matrix_->blocks());
}

void BlockPart::store(const double* values, ThreadPool& threads) {
  matrix_->replace(results_in(values), threads);
}

}  // namespace smmforge::cp2k
