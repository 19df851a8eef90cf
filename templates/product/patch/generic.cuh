// Runs a plan that was made for any specialised kernel, until that is compiled. A warp takes one
// piece of one job, and reads the packed operands where they lie.
#pragma once

#include "product/patch/pieces.cuh"

namespace smmforge::kernel::patch {

template <class T, Math Kind, int MostUnits, class Pieces>
SMMFORGE_INLINE void multiply_any_patches(const Arguments& args) {
  const Geometry g = args.geometry;
  const int job = block_x();
  const int piece = block_y() * kGenericWarps + warp_index();
  await_earlier_kernels();
  if (piece >= g.pieces()) return;
  const Target target = args.targets[Index{args.jobs.patch_of(job)} * g.pieces() + piece];
  if (target.rows == 0) return;
  const auto locate = [&](const char* packed, Bundle bundle, int member, int units) -> const char* {
    if ((bundle.members() >> member & 1) == 0) return nullptr;
    return packed + Index{bundle.place} * kPlaceBytes +
           count_bits(bundle.members() % (1U << member)) *
               piece_bytes(units, bundle.quads(), sizeof(T), args.header);
  };
  smm::EngineFor<T, Kind, MostUnits, MostUnits> engine;
  const Range steps = args.jobs.steps_of(job, args.starts);
  for (int first = steps.begin; first < steps.end; first += kWarpSize) {
    const Step step = lane_index() < steps.end - first ? args.steps[first + lane_index()] : Step{};
    const char* a = locate(args.a, step.a, piece % g.rows, g.units_m);
    const char* b = locate(args.b, step.b, piece / g.rows, g.units_n);
    const bool needed = a != nullptr && b != nullptr && (args.header == 0 || !is_skipped(a, b));
    for (unsigned left = ballot(needed); left != 0; left &= left - 1) {
      const int lane = lowest_bit(left);
      Pieces::template multiply<T, Kind, 0>(
          engine, args.a + shuffle<Index>(needed ? a - args.a : 0, lane),
          args.b + shuffle<Index>(needed ? b - args.b : 0, lane), args.header,
          shuffle(step.a.quads(), lane), g.units_m, g.units_n);
    }
  }
  finish_piece<T>(engine, args, g, job, piece, target);
}

}  // namespace smmforge::kernel::patch
