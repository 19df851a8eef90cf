// Independent chains of vector multiply-adds (see generator/cpu/isa.hpp).
#include "generator/cpu/isa.hpp"
#include "generator/probe/family.hpp"

namespace smmforge::probe {
namespace {

template <class R>
void spin(const Arguments& args) {
  constexpr int kLanes = vector_bytes(Isa::SMMFORGE_ISA) / sizeof(R);
  using Vector = typename VectorOf<R, kLanes>::Type;
  const R seed = static_cast<R>(args.seed);
  Vector chains[kCpuChains] = {};
#pragma GCC unroll 12
  for (int i = 0; i < kCpuChains; ++i) chains[i] += seed * static_cast<R>(i);
  for (int round = 0; round < args.rounds; ++round) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = chain * seed + seed;
  }
  Vector total{};
#pragma GCC unroll 12
  for (const Vector& chain : chains) total += chain;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (total[lane] < 0) *args.sink = total[lane];
  }
}

}  // namespace

template <>
void cpu_spin<Isa::SMMFORGE_ISA>(Type type, const Arguments& args) {
  if (type == Type::kF64) {
    spin<double>(args);
  } else {
    spin<float>(args);
  }
}

}  // namespace smmforge::probe
