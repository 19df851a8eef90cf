// Comparing a result with its reference, on every core.
#pragma once

#include <limits>

#include "tuning/data/array.hpp"

namespace smmforge {

inline constexpr double kWrong = std::numeric_limits<double>::infinity();

// The array's real and imaginary parts as doubles.
Array widened(const Array& array, Type type);

// The largest difference from `expected`, which is doubles, over its largest element; kWrong for a
// NaN. `begin` and `end` count reals.
double relative_error(const Array& result, Type type, const Array& expected, int64_t begin = 0,
                      int64_t end = INT64_MAX);

bool same_bytes(const Array& x, const Array& y);

}  // namespace smmforge
