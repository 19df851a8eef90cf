#include "tuning/workloads/stack_workload.hpp"

#include <map>

#include "runtime/api/boundary.hpp"
#include "tuning/bench/peer.hpp"

namespace smmforge {
namespace {

smm::Shape shape_of(const Stack& stack) {
  const StackEntry& first = stack.entries.at(0);
  return {first.m, first.n, first.k, stack.type, stack.b_transposed(first)};
}

std::vector<int32_t> host_stack_of(const Stack& stack, int base) {
  std::vector<int32_t> values;
  for (const StackEntry& e : stack.entries) {
    values.insert(values.end(), {e.m, e.n, e.k, e.a + base, e.b + base, e.c + base, 0});
  }
  return values;
}

std::vector<Array> arrays_of(const Stack& stack, int base) {
  std::vector<int32_t> offsets;
  for (const StackEntry& e : stack.entries) {
    offsets.insert(offsets.end(), {e.a + base, e.b + base, e.c + base});
  }
  std::vector<Array> arrays;
  arrays.push_back(Array::of(Role::kIndex, offsets));
  arrays.push_back(Array::random(Role::kInput, stack.type, stack.a_length, 1));
  arrays.push_back(Array::random(Role::kInput, stack.type, stack.b_length, 2));
  arrays.push_back(Array::random(Role::kOutput, stack.type, stack.c_length, 3));
  return arrays;
}

}  // namespace

StackWorkload::StackWorkload(Stack stack, std::complex<double> alpha, int index_base)
    : stack_(std::move(stack)),
      shape_(shape_of(stack_)),
      alpha_(alpha),
      index_base_(index_base),
      host_stack_(host_stack_of(stack_, index_base)),
      arrays_(arrays_of(stack_, index_base)),
      reference_(stack_, alpha, arrays_[kA], arrays_[kB], arrays_[kC]) {}

double StackWorkload::flops() const {
  double sum = 0;
  for (const StackEntry& e : stack_.entries) sum += smm::Shape{e.m, e.n, e.k, type()}.flops();
  return sum;
}

double StackWorkload::bytes() const {
  std::map<std::pair<Which, int32_t>, double> blocks;
  for (const StackEntry& e : stack_.entries) {
    blocks[{kA, e.a}] = 1.0 * e.m * e.k;
    blocks[{kB, e.b}] = 1.0 * e.k * e.n;
    blocks[{kC, e.c}] = 2.0 * e.m * e.n;
  }
  double elements = 0;
  for (const auto& [block, count] : blocks) elements += count;
  return elements * size_of(type());
}

smmforge_source StackWorkload::call(smmforge_context& context, Pointers arrays,
                                    Stream stream) const {
  const std::complex<float> narrow(alpha_);
  const void* alpha = is_double(type()) ? static_cast<const void*>(&alpha_) : &narrow;
  const smmforge_product product{sizeof product,
                                 shape_.m,
                                 shape_.n,
                                 shape_.k,
                                 static_cast<int32_t>(type()),
                                 shape_.b_transposed ? SMMFORGE_B_TRANSPOSED : SMMFORGE_B_NORMAL,
                                 index_base_,
                                 alpha};
  smmforge_source source{};
  require_ok(smmforge_multiply_stack(&context, &product, static_cast<int32_t*>(arrays[kStack]),
                                     std::ssize(stack_.entries), arrays[kA], arrays[kB], arrays[kC],
                                     stream, &source));
  return source;
}

bool StackWorkload::call(const Peer& peer, Pointers arrays) const {
  const bool as_dbcsr = std::max(shape_.n, shape_.k) <= kDbcsrTransposeLimit;
  if (alpha_ != 1.0 || index_base_ != 1 || shape_.b_transposed != as_dbcsr) return false;
  return peer.process(host_stack_, static_cast<int32_t*>(arrays[kStack]), shape_, true, arrays[kA],
                      arrays[kB], arrays[kC]);
}

}  // namespace smmforge
