// One rank's view of a matrix of the host's, through its library's public procedures.
#pragma once

#include "runtime/distributed/blocks.hpp"
#include "runtime/dropin/cp2k/host/mpi.hpp"

namespace smmforge::cp2k {

using distributed::Block;
using distributed::Blocks;
using distributed::Shape;
using ops::Symmetry;

class HostMatrix {
 public:
  explicit HostMatrix(void* address) : address_(address) {}
  HostMatrix(const HostMatrix&) = delete;
  virtual ~HostMatrix() = default;

  void* address() const { return address_; }
  const Shape& shape() const { return shape_; }

  // The ranks form a grid. A block's row decides its row in that, and its column the column.
  virtual int grid_owner(int row, int col) const = 0;

  int owner(int row, int col) const {
    const auto [i, j] = shape_.computed(row, col);
    return grid_owner(i, j);
  }

  // These give this rank's blocks, where they lie. They fail if the matrix is not ready to be read.
  virtual int block_count() const = 0;
  virtual Blocks blocks() const = 0;

  // Returns the part of all possible blocks that this rank holds, with their mirrors.
  double share_of_blocks() const {
    const double all = static_cast<double>(shape_.row_sizes.size()) * shape_.col_sizes.size();
    return block_count() * (shape_.symmetry == Symmetry::kGeneral ? 1 : 2) / std::max(all, 1.0);
  }

  // Gives this rank exactly these blocks, which hold under 2^31 elements.
  virtual void replace(const Blocks& blocks, ThreadPool& threads) const = 0;

 protected:
  Shape shape_;

 private:
  void* address_;
};

struct MatrixLibrary {
  void (*require_api)();
  MpiHandle (*communicator)(void* matrix);
  // It fails, on all ranks alike, for a kind of matrix that we cannot work on.
  std::unique_ptr<HostMatrix> (*view)(void* matrix);
};

extern const MatrixLibrary kDbcsr;
extern const MatrixLibrary kDbm;

// DBM has no way to ask for a distribution's communicator later.
void remember_dbm_communicator(const void* distribution, int communicator);

}  // namespace smmforge::cp2k
