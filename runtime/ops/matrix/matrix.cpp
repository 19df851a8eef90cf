#include "runtime/ops/matrix/matrix.hpp"

#include "runtime/ops/product/routes.hpp"

namespace smmforge::ops {

struct Matrix::State {
  Queue queue;
  Type type;
  SharedPattern pattern;
  Buffer values;
  Buffer norms;
  std::mutex finding_norms;
};

Queue matrix_queue(const Context& context, Stream stream, Type type) {
  const Queue queue{&context, context.backend->own_stream(stream), Lifetime::kOwnStream, true};
  context.backend->keep_more_memory(stream);
  product::start_compiling_common_kernels(queue, type);
  return queue;
}

Matrix::Matrix(const Queue& queue, Type type, SharedPattern pattern, Buffer values, Buffer norms)
    : state_(new State{queue, type, std::move(pattern), std::move(values), std::move(norms)}) {}

const Queue& Matrix::queue() const { return state_->queue; }
Type Matrix::type() const { return state_->type; }
const SharedPattern& Matrix::pattern() const { return state_->pattern; }
const void* Matrix::values() const { return state_->values.as(); }

const double* Matrix::block_norms() const {
  const std::lock_guard lock(state_->finding_norms);
  if (state_->norms.as() == nullptr) {
    Buffer norms = queue().allocate(blocks() * sizeof(double), queue().lifetime);
    find_norms(queue(), type(), *pattern(), values(), norms.as<double>());
    state_->norms = std::move(norms);
  }
  return state_->norms.as<double>();
}

void check_alike(const Matrix& x, const Matrix& y) {
  if (x.type() != y.type())
    refuse("one matrix is {} and another is {}", name_of(x.type()), name_of(y.type()));
  if (x.queue().context != y.queue().context || x.queue().stream != y.queue().stream)
    refuse("the matrices were made with different contexts, or on different GPUs");
}

void check_number(Number value, Type type, const char* name) {
  if (value.imag() != 0 && !is_complex(type))
    refuse("{} has an imaginary part, but the matrix is {}", name, name_of(type));
}

Matrix combined(const Queue& queue, Type type, const SharedPattern& pattern,
                elementwise::Combination functor) {
  // The norms lie behind the values, because the GPU is idle during each allocation here.
  const auto value_bytes =
      kernel::round_up<size_t>(pattern->length * size_of(type), sizeof(double));
  Buffer values = queue.allocate(value_bytes + pattern->count * sizeof(double), queue.lifetime);
  Buffer norms(values.as<char>() + value_bytes, {[](void* /*norms*/, void* /*where*/) {}, nullptr});
  functor.blocks = pattern->blocks;
  functor.values = values.as();
  functor.norms = norms.as<double>();
  combine(queue, type, *pattern, functor);
  return {queue, type, pattern, std::move(values), std::move(norms)};
}

}  // namespace smmforge::ops
