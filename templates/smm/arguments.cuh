// What the host and the stack kernel agree on: the launch argument, the specialisation and the
// sizes that follow from it.
#pragma once

#include "smm/banks.cuh"

namespace smmforge::kernel::smm {

// An entry is `stride` ints. A uniform one starts with the offsets a, b, c. A mixed one starts with
// m, n, k, a, b, c, and is then skipped if its m or n is more than that below.
struct Arguments {
  const int* stack;
  const void* a;
  const void* b;
  void* c;
  double alpha_re;
  double alpha_im;
  int count;
  int stride;
  int index_base;
  int mixed;
  int m;
  int n;
  int k;
  int transpose_limit;  // B is stored n x k where both n and k are at most this, else k x n
};

enum class Math { kFma, kMma8, kMma16 };
enum class Load { kDirect, kAsync };
enum class Flush { kAtomic, kBulk };

// How products reach C. The last two give the same bits every run, and need a stack sorted by C.
enum class Sum {
  kAtomic,
  kOrdered,  // a C block belongs to one thread block, whose teams merge their parts
  kRuns,     // a C block belongs to one team
};

// Returns the registers that a thread may have if a multiprocessor holds this many warps. Each of
// its four schedulers has 512 registers a lane.
SMMFORGE_INLINE constexpr int registers_with(int warps) {
  return smaller(255, 512 / ceil_div(warps, 4) / 8 * 8);
}

struct Specialisation {
  int element_bytes = 0;
  int m = 0;  // m, n and k are 0 in the generic kernel, which reads them from its arguments
  int n = 0;
  int k = 0;
  bool b_transposed = false;
  Sum sum = Sum::kAtomic;

  // The tunables of generator/smm/space.cpp.
  Math math = Math::kFma;
  int tile_m = 1;  // one warp's part of C, in units of 8
  int tile_n = 1;
  int warps_m = 1;  // a team of warps works on one entry together
  int warps_n = 1;
  int teams = 4;
  int pack = 0;   // see smm/tails.cuh
  int depth = 1;  // steps over k that are loaded together
  int batch = 1;  // entries that are loaded together
  Load load = Load::kDirect;
  int stages = 1;
  Flush flush = Flush::kAtomic;
  int merge = 0;
  int skew = 0;
  int occupancy = 1;  // thread blocks on a multiprocessor
  int group = 32;     // entries for each team

  SMMFORGE_INLINE constexpr int warps() const { return warps_m * warps_n * teams; }
  SMMFORGE_INLINE constexpr int tail() const { return pack != 0 ? k % 4 : 0; }
};

// One operand's share of a ring slot: a piece per k-lane, holding `depth` columns of `rows` each.
struct OperandLayout {
  int rows;
  int pitch;
  int elements;
};

struct Layout {
  int team_threads;
  int threads;
  int team_rows;
  int team_cols;
  int k_lanes;  // values of k that one step consumes
  Banking banking;
  OperandLayout a;
  OperandLayout b;
  int tile_stride;  // a team's C tile in shared memory is column-major with this stride
  int tile_elements;
  int targets_offset;  // in bytes, like the following; the copy barriers are at 0
  int rings_offset;
  int tiles_offset;
  int shared_bytes;
};

// The C block that a set of accumulators is bound for.
struct Target {
  int c;
  int m;  // 0 while there is none
  int n;
};

SMMFORGE_INLINE constexpr OperandLayout operand_layout(const Specialisation& spec, int rows,
                                                       int k_lanes) {
  const int per_unit = 16 / spec.element_bytes;
  const int piece = rows * spec.depth;
  if (k_lanes == 1) return {rows, piece, round_up(piece, per_unit)};
  // Pieces 32 bytes apart modulo 128 put the four k-lanes of a load on different banks.
  const int pitch = round_up(piece, 8 * per_unit) + 2 * per_unit;
  return {rows, pitch, pitch * k_lanes};
}

SMMFORGE_INLINE constexpr Banking banking_of(const Specialisation& p) {
  Banking best;
  if (p.skew == 0) return best;
  if (p.element_bytes == 8) {
    best.twist_a = twist_for(p.m, p.tile_m, 8 * p.tile_m * p.warps_m);
    best.twist_b = p.b_transposed ? twist_for(p.n, p.tile_n, 8 * p.tile_n * p.warps_n) : 1;
  }
  int least = 0;
  for (int spread = 1; spread <= smaller(4, p.depth); spread *= 2) {
    const int b_down = p.b_transposed ? 1 : p.k;
    const int b_across = p.b_transposed ? p.n : 1;
    const int cycles = p.tile_m * bank_cycles(p.element_bytes, p.m, 1, spread * p.m) +
                       p.tile_n * bank_cycles(p.element_bytes, p.n, b_down, spread * b_across);
    if (spread > 1 && cycles >= least) continue;
    least = cycles;
    best.spread = spread;
  }
  return best;
}

SMMFORGE_INLINE constexpr Layout layout_of(const Specialisation& spec) {
  Layout layout{};
  layout.team_threads = spec.warps_m * spec.warps_n * kWarpSize;
  layout.threads = layout.team_threads * spec.teams;
  layout.team_rows = 8 * spec.tile_m * spec.warps_m;
  layout.team_cols = 8 * spec.tile_n * spec.warps_n;
  if (spec.m > 0) {
    layout.team_rows = smaller(layout.team_rows, spec.m);
    layout.team_cols = smaller(layout.team_cols, spec.n);
  }
  layout.k_lanes = spec.math == Math::kFma ? 1 : 4;
  layout.banking = banking_of(spec);
  layout.a = operand_layout(spec, layout.team_rows, layout.k_lanes);
  layout.b = operand_layout(spec, layout.team_cols, layout.k_lanes);

  // The bulk engine needs the tile packed. Otherwise a stride of 2 modulo 4 avoids bank conflicts.
  const bool packed = spec.flush == Flush::kBulk;
  const int per_unit = 16 / spec.element_bytes;
  layout.tile_stride = packed ? layout.team_rows : round_up(layout.team_rows + 2, 4) - 2;
  layout.tile_elements = round_up(layout.tile_stride * layout.team_cols + per_unit, per_unit);

  const int slots = spec.load == Load::kDirect ? 0 : spec.stages * spec.teams;
  const int tiles = spec.merge != 0 || packed ? spec.teams : 0;
  layout.targets_offset = slots * 8;
  layout.rings_offset =
      round_up(layout.targets_offset + tiles * static_cast<int>(sizeof(Target)), 128);
  const int rings_end =
      layout.rings_offset + slots * (layout.a.elements + layout.b.elements) * spec.element_bytes;
  // Tiles that serve only the final merge reuse the rings' memory.
  layout.tiles_offset = packed ? rings_end : layout.rings_offset;
  layout.shared_bytes =
      larger(rings_end, layout.tiles_offset + tiles * layout.tile_elements * spec.element_bytes);
  return layout;
}

}  // namespace smmforge::kernel::smm
