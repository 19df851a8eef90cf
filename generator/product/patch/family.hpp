// A whole block-sparse product: on a GPU by patches of C, and on a CPU by its blocks.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/tunable_table.hpp"
#include "generator/core/type.hpp"
#include "product/blockwise/arguments.cuh"
#include "product/masked/arguments.cuh"

namespace smmforge::patch {

using kernel::patch::Math;

// The operands have no symmetry and are not conjugated, and A is not transposed.
struct CpuArguments {
  kernel::blockwise::Arguments blocks;
  size_t mirror_length;  // of the largest block, if C has a symmetry
  double flops;
};

struct Arguments {
  kernel::patch::Arguments on_gpu;  // first, since a launch passes the start of this struct
  CpuArguments on_cpu;
};

// For each operand, the share of its blocks whose neighbour is present too.
struct Neighbours {
  double a = 0;
  double b = 0;

  constexpr double mean() const { return (a + b) / 2; }
};

// Products are tuned in classes of those shares. A sparse matrix times a full one needs other
// patches than two that are half full, so the last two classes give the fills of A and B apart.
enum class Fill { kLow, kHalf, kHigh, kLowHigh, kHighLow };

constexpr Fill fill_near(Neighbours shares) {
  constexpr double kLowBelow = 0.3;
  constexpr double kHighFrom = 0.65;
  if (shares.a < kLowBelow && shares.b >= kHighFrom) return Fill::kLowHigh;
  if (shares.b < kLowBelow && shares.a >= kHighFrom) return Fill::kHighLow;
  if (shares.mean() < kLowBelow) return Fill::kLow;
  return shares.mean() < kHighFrom ? Fill::kHalf : Fill::kHigh;
}

// A problem of this family, by name. Its fields m, n and k are the padded sides of a piece,
// and 0 for the generic kernel.
struct Shape {
  int units_m = 1;
  int units_n = 1;
  int quads = 0;  // 0 if they vary
  Type type = Type::kF64;
  Fill fill = Fill::kHalf;
  // The kernels for masked pieces need more registers. They are a family of their own, so that
  // they take no record or model of the others.
  bool masked = false;

  static Shape of(const Problem& problem);
  TypedProblem<Arguments> problem() const;

  // Of the largest packed piece.
  int piece_bytes(int units) const {
    return kernel::patch::piece_bytes(
        units, quads > 0 ? quads : 2 * kernel::patch::kMostUnits, size_of(type),
        masked ? kernel::masked::kHeaderBytes : kernel::patch::kHeaderBytes);
  }
};

using Tuning = kernel::patch::Specialisation;
using Tunables = TunableTable<Shape, Tuning>;

// A warp's registers do not hold the largest piece in c128.
constexpr int most_units(Type type) {
  return kernel::patch::kMostUnits - (type == Type::kC128 ? 1 : 0);
}

// The kernel needs the copy barriers of sm_80.
inline bool runs_on(const DeviceInfo& gpu) { return gpu.arch >= 80; }

// Where FP64 tensor cores are fast they also serve f32 and c64, whose sums are then doubles.
Math usual_math(const DeviceInfo& gpu);

const Tunables& gpu_tunables();
const char* gpu_conflict(const Shape& shape, const Tuning& tuning, const DeviceInfo& device);
Tuning gpu_heuristic(const Shape& shape, const DeviceInfo& device);
void add_features(const Shape& shape, const Tuning& t, Features& features);

// Roughly what a multiprocessor does, in cycles. The three overlap, but not perfectly.
struct StepWork {
  double arithmetic = 0;
  double loads = 0;
  double bookkeeping = 0;

  double cycles() const;
};

// For a step with that many pieces.
StepWork step_work(const Shape& shape, const Tuning& tuning, double a_pieces, double b_pieces,
                   double quads);

// For one product of two pieces, where those shares of the panels' members are present at random.
StepWork work_each(const Shape& shape, const Tuning& tuning, Neighbours shares);

const FamilyOf<Arguments>& family();

}  // namespace smmforge::patch
