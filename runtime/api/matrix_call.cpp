#include "runtime/api/matrix_call.hpp"

#include "runtime/offload/mpi.hpp"
#include "runtime/ops/matrix/elements.hpp"

void smmforge_ranks::together(const std::function<void()>& body) const try {
  ranks().together(body);
} catch (const smmforge::offload::SharedFailure& failure) {
  ++failures;
  throw smmforge::Failure(failure.code, failure.what());
}

namespace smmforge {

MatrixCall::MatrixCall(std::shared_ptr<const smmforge_ranks> ranks, const char* name,
                       Operands operands)
    : ranks_(std::move(ranks)), name_(name), operands_(operands.begin(), operands.end()) {
  std::erase(operands_, nullptr);
}

void MatrixCall::run_where_they_are(const char* name, Operands operands, const Body& body) {
  std::shared_ptr<const smmforge_ranks> ranks;
  for (const smmforge_matrix* operand : operands) {
    if (operand != nullptr && ranks == nullptr) ranks = operand->ranks;
  }
  run_on(ranks, name, operands, [&](MatrixCall& call) {
    for (const smmforge_matrix* operand : call.operands_) {
      if (operand->ranks != ranks)
        refuse("the matrices must all be whole, or all be spread over the same communicator");
    }
    body(call);
  });
}

void MatrixCall::run_on(const std::shared_ptr<const smmforge_ranks>& ranks, const char* name,
                        Operands operands, const Body& body) {
  MatrixCall call(ranks, name, operands);
  if (call.grid() == nullptr) {
    body(call);
  } else {
    ranks->together([&] {
      call.agree_on_the_call();
      body(call);
    });
  }
  for (auto& [to, handle] : call.results_) *to = handle.release();
}

void MatrixCall::agree_on_the_call() const {
  std::string bytes = name_;
  for (const smmforge_matrix* operand : operands_) {
    const ops::Matrix& value = operand->value;
    append(bytes, value.type());
    append(bytes, value.symmetry());
    append(bytes, value.row_sizes());
    append(bytes, value.col_sizes());
  }
  grid()->require_same(bytes,
                       "the function that they call, or in its matrices: whether each is NULL, and "
                       "its type, symmetry and block sizes");
}

const distributed::Grid* MatrixCall::grid() const {
  return ranks_ != nullptr && ranks_->ranks().size() > 1 ? ranks_.get() : nullptr;
}

const solvers::Algebra& MatrixCall::algebra() const {
  return grid() != nullptr ? grid()->algebra() : solvers::Algebra::local();
}

Type MatrixCall::type() const {
  Type common = operands_.at(0)->value.type();
  for (const smmforge_matrix* each : operands_)
    common = ops::common_type(common, each->value.type());
  return common;
}

ops::Matrix MatrixCall::operand(const smmforge_matrix* matrix, const char* name) const {
  const ops::Matrix& value = value_of(matrix, name);
  return ops::converted(value, type());
}

void MatrixCall::give(smmforge_matrix** to, ops::Matrix value, bool is_whole) {
  results_.emplace_back(&required(to, "result"), std::make_unique<smmforge_matrix>(
                                                     *operands_.at(0)->context, std::move(value),
                                                     is_whole ? nullptr : ranks_));
}

std::shared_ptr<const smmforge_ranks> ranks_of(int32_t communicator, int threads) {
  const offload::MpiCommunicator callers = offload::callers_communicator(communicator);
  std::shared_ptr<void>& kept = callers.attachment();
  if (kept == nullptr)
    kept = std::make_shared<smmforge_ranks>(callers.split(true, callers.rank()), threads);
  return std::static_pointer_cast<const smmforge_ranks>(kept);
}

}  // namespace smmforge
