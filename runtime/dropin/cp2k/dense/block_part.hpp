// A matrix of DBCSR's in a dense call. On the GPU it has zeros for its missing blocks, and both
// triangles if it is symmetric.
#pragma once

#include "runtime/dropin/cp2k/dense/part.hpp"

namespace smmforge::cp2k {

class BlockPart final : public Part {
 public:
  // How a result goes into the matrix.
  struct Writing {
    bool keeps_pattern = false;  // If not, the matrix gets every block.
    // A symmetric matrix takes the blocks that DBCSR's product computes, and not the upper ones.
    bool as_product = false;
  };

  // Refuses a matrix that is empty, or whose dense form would be too large.
  static std::shared_ptr<BlockPart> of(void* matrix, Writing writing);
  static std::shared_ptr<BlockPart> of(void* matrix) { return of(matrix, {}); }

  // Returns true if of() would accept a matrix of this shape.
  static bool suits(const Shape& shape);

  BlockPart(std::unique_ptr<HostMatrix> matrix, Writing writing);

  const Shape& shape() const { return matrix_->shape(); }

  // They are listed once, and stay where the host has them.
  const Blocks& blocks();

  std::optional<double> share_of_blocks() const override { return matrix_->share_of_blocks(); }
  void send(offload::Outbox& request, ThreadPool& threads) override;
  Piece ask_for(offload::Outbox& request) override;
  void compare(const double* values, Comparison& comparison) override;
  void store(const double* values, ThreadPool& threads) override;

 private:
  Piece write_blocks(offload::Outbox& request, const Blocks& blocks,
                     bool (*is_mirrored)(const Shape&, const Block&)) const;
  const Blocks& results_in(const double* values);

  std::unique_ptr<HostMatrix> matrix_;
  Writing writing_;
  std::optional<Blocks> blocks_;
  Blocks results_;
};

}  // namespace smmforge::cp2k
