// Choosing CPU code at run time.
//
// A file named *.isa.cpp is compiled once for each instruction set, with SMMFORGE_ISA naming it,
// and defines the specialisation of a function template for that set. Its other functions must be
// in an unnamed namespace and it must use no library code that is emitted out of line, or the
// linker could give an AVX-512 copy to a caller on a processor without it.
#pragma once

#include <type_traits>

#include "generator/core/device_info.hpp"

namespace smmforge {

constexpr int vector_bytes(Isa isa) { return 16 << static_cast<int>(isa); }
constexpr int vector_registers(Isa isa) { return isa == Isa::kAvx512 ? 32 : 16; }

template <class R, int Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * sizeof(R))]] = R;
};

// Calls visit with `isa` as a compile-time constant.
template <class Visit>
void with_isa([[maybe_unused]] Isa isa, Visit&& visit) {
#ifdef SMMFORGE_AVX
  if (isa == Isa::kAvx512) return visit(std::integral_constant<Isa, Isa::kAvx512>{});
  if (isa == Isa::kAvx2) return visit(std::integral_constant<Isa, Isa::kAvx2>{});
#endif
  visit(std::integral_constant<Isa, Isa::kPortable>{});
}

}  // namespace smmforge
