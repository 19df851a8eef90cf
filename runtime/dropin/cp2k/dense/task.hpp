// The leader's side of a DenseCall. With several pools, the leaders add up their shares of the
// inputs, and each then does the whole call.
#pragma once

#include "runtime/dropin/cp2k/dense/kept.hpp"
#include "runtime/offload/routine.hpp"
#include "runtime/ops/dense/algebra.hpp"

namespace smmforge::cp2k {

using ops::DenseMatrix;

class DenseTask {
 public:
  // Uploads the inputs.
  explicit DenseTask(offload::Task& task);

  template <offload::Plain Arguments>
  Arguments arguments() const {
    Arguments value;
    std::memcpy(static_cast<void*>(&value), arguments_.data(), sizeof value);
    return value;
  }

  // A routine may change an input, unless it is kept or listed twice.
  const std::vector<DenseMatrix>& inputs() const { return inputs_; }

  // The object under the plan's claim. It is empty at first.
  template <class T>
  std::optional<T>& state() {
    std::shared_ptr<void>& held = task_.kept.get<KeptByKey>().objects[state_key_];
    if (!held) held = std::make_shared<std::optional<T>>();
    return *static_cast<std::optional<T>*>(held.get());
  }

  // Gives all pools the first one's values. They need that where a result is not unique, or where
  // the host's ranks will branch on it.
  void agree_on(DenseMatrix& matrix) const;
  void agree_on(std::span<double> numbers) const;

  // There is one matrix for each result of the plan.
  void reply(const std::vector<DenseMatrix>& results, std::span<const double> numbers = {});

 private:
  // A Piece in a request, with what follows it.
  struct Share {
    Piece piece;
    const double* tiles;
  };

  Key least_key(const std::vector<Key>& keys);
  DenseMatrix read_input();
  DenseMatrix assemble();
  void check_cover(const std::vector<Share>& shares) const;
  DenseMatrix sum_over_pools(const DenseMatrix& own) const;

  offload::Task& task_;
  ops::Queue queue_;
  std::vector<std::byte> arguments_;
  Key state_key_ = kNoKey;
  Keeper keeper_{kNoKey};
  std::vector<std::vector<Share>> results_;  // for each result and each request
  std::vector<double*> rooms_;               // for the results, in each request
  std::vector<DenseMatrix> inputs_;
  std::map<Key, DenseMatrix> to_keep_;
  std::optional<offload::HostTimer> timer_;
};

// Has all that a first call would wait for compiled and loaded.
void warm_up_dense_calls(const ops::Context& context);

// Returns true in a leader's process while that is under way.
bool dense_libraries_are_loading();

// Makes the row of a dense routine.
constexpr offload::Routine dense_routine(const char* name, void (*compute)(offload::Task&)) {
  return {name, Subject::kDense, compute};
}

}  // namespace smmforge::cp2k
