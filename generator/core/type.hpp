// The element types.
#pragma once

#include <array>
#include <complex>
#include <string_view>

namespace smmforge {

// The values are those of smmforge_type.
enum class Type { kF64, kF32, kC64, kC128 };

inline constexpr std::array<std::string_view, 4> kTypeNames{"f64", "f32", "c64", "c128"};
inline constexpr std::array kTypes{Type::kF64, Type::kF32, Type::kC64, Type::kC128};

constexpr std::string_view name_of(Type type) { return kTypeNames[static_cast<int>(type)]; }
constexpr bool is_complex(Type type) { return type == Type::kC64 || type == Type::kC128; }
constexpr bool is_double(Type type) { return type == Type::kF64 || type == Type::kC128; }
constexpr int size_of(Type type) { return (is_double(type) ? 8 : 4) * (is_complex(type) ? 2 : 1); }
constexpr double multiply_add_flops(Type type) { return is_complex(type) ? 8 : 2; }

// A real type drops the imaginary part.
template <class T>
T narrowed(std::complex<double> value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

// Calls visit with a value of the host type that `type` names.
template <class Visit>
decltype(auto) with_type(Type type, Visit&& visit) {
  if (type == Type::kF32) return visit(float{});
  if (type == Type::kC64) return visit(std::complex<float>{});
  if (type == Type::kC128) return visit(std::complex<double>{});
  return visit(double{});
}

}  // namespace smmforge
