// A call whose inputs and outputs are sparse matrices, on the ranks that make it.
//
// Its request holds a Layout and then the blocks of the inputs. Its reply holds the blocks of the
// outputs, and then the routine's scalar results.
#pragma once

#include <map>

#include "runtime/dropin/cp2k/sparse/crop.hpp"
#include "runtime/dropin/cp2k/sparse/host_matrix.hpp"
#include "runtime/offload/routine.hpp"
#include "runtime/ops/product/filter.hpp"

namespace smmforge::cp2k {

class SparseCall : public offload::Call {
 public:
  const offload::Communicator* communicator() const final { return &communicator_; }

  offload::Cost cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) final;
  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) final;
  void read_reply(offload::Reader reply, ThreadPool& threads) final;
  offload::Difference compare_with_host() final;
  void commit(ThreadPool& threads) noexcept final;

 protected:
  struct Operands {
    // The cost is that of multiplying the first input by the second, or by itself, so many times.
    std::vector<void*> inputs;
    std::vector<void*> outputs;
    int products = 1;
    bool second_is_transposed = false;
    double noise = 0;                   // how far the filter may move an element of the results
    std::map<size_t, Crop> crops = {};  // by the input's place in the list
  };

  SparseCall(const MatrixLibrary& library, void* any_operand)
      : library_(library), communicator_(library.communicator(any_operand)) {}

  // A subclass calls this from read_arguments(). `arguments` is what its routine gets.
  template <offload::Plain Arguments>
  void request(const Arguments& arguments, Operands operands) {
    const std::span bytes = std::as_bytes(std::span(&arguments, 1));
    arguments_.assign(bytes.begin(), bytes.end());
    operands_ = std::move(operands);
  }

  const HostMatrix& view(void* matrix);

  // Gives the host the routine's scalar results, once the matrices are written.
  virtual void finish(offload::Reader scalars) noexcept = 0;

  // Under SMMFORGE_VERIFY the host has made the call too, and has written its own log.
  bool host_has_logged() const { return host_has_repeated_; }

 private:
  void check_operands();

  const MatrixLibrary& library_;
  const MpiCommunicator communicator_;
  std::vector<std::byte> arguments_;
  Operands operands_;
  std::map<void*, std::unique_ptr<HostMatrix>> views_;
  std::vector<Blocks> blocks_;  // first of the inputs, and after the reply of the outputs
  std::vector<distributed::HeldBlocks> cropped_;
  offload::Reader scalars_{};
  bool host_has_repeated_ = false;
};

// The filter as DBCSR and DBM apply `threshold`, unless SMMFORGE_FILTER is loose.
ops::Filter host_filter(double threshold, const PreloadSettings& settings);

}  // namespace smmforge::cp2k
