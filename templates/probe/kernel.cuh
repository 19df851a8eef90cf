// Arithmetic with no memory traffic, to measure a device's peak rate. Each round is one step of a
// stack kernel's engine on constant fragments. With no rounds it measures a launch.
#pragma once

#include "probe/arguments.cuh"
#include "smm/engines.cuh"

namespace smmforge::kernel::probe {

template <class T, smm::Math Kind>
SMMFORGE_INLINE void spin(const Arguments& args) {
  using Engine = smm::EngineFor<T, Kind, kSide, kSide>;
  await_earlier_kernels();
  T a[Engine::kFragmentsA];
  T b[Engine::kFragmentsB];
  T next = static_cast<T>(args.seed * (1 + lane_index()));
  for (T& value : a) value = next += static_cast<T>(args.seed);
  for (T& value : b) value = next += static_cast<T>(args.seed);
  Engine engine;
  for (int round = 0; round < args.rounds; ++round) engine.step(a, b, 8 * kSide, 8 * kSide);
  T total{};
  engine.drain([&](int /*row*/, int /*col*/, T sum) { total += sum; });
  if (total < 0) *args.sink = total;
}

}  // namespace smmforge::kernel::probe
