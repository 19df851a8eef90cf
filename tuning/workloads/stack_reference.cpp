#include "tuning/workloads/stack_reference.hpp"

#include <algorithm>
#include <map>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {

StackReference::StackReference(const Stack& stack, std::complex<double> alpha, const Array& a,
                               const Array& b, const Array& c)
    : type_(stack.type), expected_(widened(c, type_)) {
  const int64_t reals = is_complex(type_) ? 2 : 1;
  std::map<int64_t, int64_t> ends;
  double products = 0;
  for (const StackEntry& e : stack.entries) {
    products += 1.0 * e.m * e.n * e.k;
    if (std::min({e.m, e.n, e.k}) > 0) ends[reals * e.c] = reals * (e.c + int64_t{e.m} * e.n);
  }
  int64_t covered = 0;
  ends[std::ssize(expected_.as<double>())] = 0;
  for (const auto& [begin, end] : ends) {
    if (begin > covered) gaps_.emplace_back(covered, begin);
    covered = end;
  }
  // A thread owns whole blocks where there are many, and otherwise columns of all.
  workload_threads().run(products / 1e7, [&](int part, int parts) {
    const bool by_block = std::ssize(ends) > 4L * parts;
    with_type(type_, [&]<class T>(T) {
      for (const StackEntry& e : stack.entries) {
        if (by_block && static_cast<int>(random_at(0, e.c) % parts) != part) continue;
        add_columns(e, stack.b_transposed(e), alpha, a.as<T>().data() + e.a, b.as<T>().data() + e.b,
                    expected_.as<double>().data() + reals * e.c, by_block ? 0 : part,
                    by_block ? 1 : parts);
      }
    });
  });
}

double StackReference::error(const Array& result) const {
  for (const auto& [begin, end] : gaps_) {
    if (relative_error(result, type_, expected_, begin, end) != 0) return kWrong;
  }
  return relative_error(result, type_, expected_);
}

}  // namespace smmforge
