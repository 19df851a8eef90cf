// One rank's view of a matrix of the host's, through its library's public procedures.
#pragma once

#include "runtime/distributed/blocks.hpp"
#include "runtime/dropin/cp2k/mpi.hpp"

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
  Communicator::Handle communicator() const { return communicator_; }

  virtual int owner(int row, int col) const = 0;

  // This rank's, where they lie. It fails if one is not its own.
  virtual int block_count() const = 0;
  virtual Blocks blocks() const = 0;

  // Gives this rank exactly these blocks, which hold under 2^31 elements.
  virtual void replace(const Blocks& blocks, ThreadPool& threads) const = 0;

 protected:
  Shape shape_;
  Communicator::Handle communicator_ = 0;

 private:
  void* address_;
};

// Each fails for a matrix that we cannot work on.
std::unique_ptr<HostMatrix> dbcsr_matrix(void* address);
std::unique_ptr<HostMatrix> dbm_matrix(void* address);

// DBM has no way to ask for it later.
void remember_dbm_communicator(const void* distribution, int communicator);

}  // namespace smmforge::cp2k
