// Compares and spoils the arrays of a user's kernel, which may hold any kind of number.
#pragma once

#include <cstddef>

#include "generator/user/arguments.hpp"

namespace smmforge {

// Describes a stretch of an array. Structs, and bytes that belong to no argument, are kOpaque.
struct NumberRun {
  user::Number number;
  int width;      // It counts the bytes of one number.
  int64_t begin;  // So does this, from the start of the array.
  int64_t count;

  // Reads a complex number as two real ones, and a type of an unknown width as bytes.
  static NumberRun of(user::Number number, int width, int64_t begin, int64_t end);

  bool is_floating() const;

  // Allows for another order of the same arithmetic. It is 0 for all but floating-point numbers.
  double usual_tolerance() const;

  // Returns the largest difference of a number from the expected one, over the size of that plus
  // the size of a typical one. It is infinite if integers differ, or if only one of two is finite.
  double difference(const std::byte* result, const std::byte* expected) const;

  // Gives each number a value that is far from the expected one, but within the range of them all.
  // An integer also differs from what it was.
  void poison(std::byte* array, const std::byte* expected) const;

  // Wherever the result still has the poison, both get the original back. Returns the number of the
  // others, which the kernel wrote.
  int64_t restore_unwritten(std::byte* result, std::byte* poisoned,
                            const std::byte* original) const;
};

}  // namespace smmforge
