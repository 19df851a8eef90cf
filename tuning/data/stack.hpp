// A stack of products in host memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "generator/smm/family.hpp"

namespace smmforge {

// Offsets count elements from 0.
struct StackEntry {
  int32_t m;
  int32_t n;
  int32_t k;
  int32_t a;
  int32_t b;
  int32_t c;

  bool operator==(const StackEntry&) const = default;
};

// DBCSR stores a block of B transposed if both its sides are at most this.
inline constexpr int kDbcsrTransposeLimit = 80;

struct Stack {
  std::string name = {};
  Type type = Type::kF64;
  int transpose_limit = smm::kAlwaysTransposed;
  bool mixed = false;
  smm::Sum sum = smm::Sum::kAtomic;  // of the GPU kernel that it is meant for
  std::vector<StackEntry> entries = {};
  int64_t a_length = 0;
  int64_t b_length = 0;
  int64_t c_length = 0;

  bool b_transposed(const StackEntry& entry) const {
    return entry.n <= transpose_limit && entry.k <= transpose_limit;
  }

  CallSize call_size() const { return smm::call_size_of(std::ssize(entries)); }

  smm::Shape shape() const {
    if (mixed) return {.type = type, .sum = sum};
    const StackEntry& first = entries.at(0);
    return {first.m, first.n, first.k, type, b_transposed(first), sum};
  }

  double flops() const {
    double total = 0;
    for (const StackEntry& e : entries) total += smm::Shape{e.m, e.n, e.k, type}.flops();
    return total;
  }

  // Appends the entry, and lengthens the buffers to hold its blocks.
  void add(const StackEntry& entry) {
    entries.push_back(entry);
    a_length = std::max(a_length, entry.a + int64_t{entry.m} * entry.k);
    b_length = std::max(b_length, entry.b + int64_t{entry.k} * entry.n);
    c_length = std::max(c_length, entry.c + int64_t{entry.m} * entry.n);
  }
};

// The same products, in buffers without the parts that no entry uses.
Stack compacted(Stack stack);

}  // namespace smmforge
