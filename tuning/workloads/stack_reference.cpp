#include "tuning/workloads/stack_reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

// Adds one entry's product to the columns first, first + step, ... of its block.
template <class T>
void add_columns(const StackEntry& e, bool b_transposed, std::complex<double> alpha, const T* a,
                 const T* b, double* c, int first, int step) {
  for (int64_t j = first; j < e.n; j += step) {
    for (int64_t l = 0; l < e.k; ++l) {
      const T* column = a + l * e.m;
      const T element = b_transposed ? b[j + l * e.n] : b[l + j * e.k];
      if constexpr (std::is_floating_point_v<T>) {
        const double factor = alpha.real() * element;
        for (int i = 0; i < e.m; ++i) c[i + j * e.m] += column[i] * factor;
      } else {
        const std::complex<double> f = alpha * std::complex<double>(element);
        for (int i = 0; i < e.m; ++i) {
          c[2 * (i + j * e.m)] += column[i].real() * f.real() - column[i].imag() * f.imag();
          c[2 * (i + j * e.m) + 1] += column[i].real() * f.imag() + column[i].imag() * f.real();
        }
      }
    }
  }
}

double real_at(const Array& array, Type type, size_t index) {
  return is_double(type) ? array.as<double>()[index] : array.as<float>()[index];
}

}  // namespace

StackReference::StackReference(const Stack& stack, std::complex<double> alpha, const Array& a,
                               const Array& b, const Array& c)
    : type_(stack.type), before_(c) {
  const size_t reals = is_complex(type_) ? 2 : 1;
  std::vector<double*> targets;
  double products = 0;
  for (const StackEntry& entry : stack.entries) {
    const size_t length = reals * entry.m * entry.n;
    products += static_cast<double>(length) * entry.k;
    if (length > 0 && !blocks_.contains(entry.c)) {
      std::vector<double>& block = blocks_[entry.c];
      for (size_t i = 0; i < length; ++i) block.push_back(real_at(c, type_, reals * entry.c + i));
    }
    targets.push_back(length > 0 ? blocks_[entry.c].data() : nullptr);
  }
  // A thread owns whole blocks where there are many, and otherwise columns of all.
  workload_threads().run(products / 1e7, [&](int part, int parts) {
    const bool by_block = std::ssize(blocks_) > 4L * parts;
    with_type(type_, [&]<class T>(T) {
      for (size_t i = 0; i < targets.size(); ++i) {
        const StackEntry& e = stack.entries[i];
        if (by_block && static_cast<int>(random_at(0, e.c) % parts) != part) continue;
        add_columns(e, stack.b_transposed(e), alpha, a.as<T>().data() + e.a, b.as<T>().data() + e.b,
                    targets[i], by_block ? 0 : part, by_block ? 1 : parts);
      }
    });
  });
}

double StackReference::error(const Array& result) const {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  const size_t real_bytes = is_double(type_) ? 8 : 4;
  const auto unchanged = [&](size_t begin, size_t end) {
    return std::memcmp(result.data() + begin, before_.data() + begin, end - begin) == 0;
  };
  double difference = 0;
  double largest = 0;
  size_t checked = 0;
  for (const auto& [offset, block] : blocks_) {
    const size_t begin = static_cast<size_t>(offset) * size_of(type_);
    if (!unchanged(checked, begin)) return kWrong;
    for (size_t i = 0; i < block.size(); ++i) {
      const double value = real_at(result, type_, begin / real_bytes + i);
      if (std::isnan(value)) return kWrong;
      difference = std::max(difference, std::abs(value - block[i]));
      largest = std::max(largest, std::abs(block[i]));
    }
    checked = begin + block.size() * real_bytes;
  }
  if (!unchanged(checked, result.bytes())) return kWrong;
  return difference == 0 ? 0 : difference / largest;
}

}  // namespace smmforge
