// Checks tasks, and places their Gaussians on their levels.
#pragma once

#include "gaussians/region.cuh"

namespace smmforge::kernel::listing {

using namespace gaussians;

enum class Fault {
  kNone,
  kLevel,
  kMask,
  kAtom,
  kSet,
  kPrimitive,
  kBlock,
  kRadius,
  kReach,
  kCentre
};

// The tasks that one client has given. Several clients may share a list.
struct Part {
  const int* levels;  // the list's number for each of the client's levels
  int level_count;
  int atoms;
  Index first_block;  // The client's blocks follow those of the earlier ones.
  Index length;       // of its blocks
};

// In a crystal a centre often lies on a grid plane but for rounding, which then decides its anchor.
// So these products must be rounded on their own, and not be fused with a sum.
SMMFORGE_INLINE double rounded_product(double x, double y) {
#ifdef __CUDACC__
  return __dmul_rn(x, y);
#else
  const volatile double product = x * y;
  return product;
#endif
}

// A task with what it refers to. Only fault() may be called before that has found nothing.
struct Placing {
  const System& system;
  const Part& part;
  const Task& task;

  SMMFORGE_INLINE const Level& level() const { return system.levels[part.levels[task.level]]; }

  SMMFORGE_INLINE const Set& set(int side) const {
    return system.sets[system.atoms[task.atom[side]].first_set + task.set[side]];
  }

  SMMFORGE_INLINE int primitive(int side) const {
    return set(side).first_exponent + task.primitive[side];
  }

  SMMFORGE_INLINE double exponent() const {
    return system.exponents[primitive(0)] + system.exponents[primitive(1)];
  }

  // The centre's index on an axis.
  SMMFORGE_INLINE double centre(int axis) const {
    const double share = system.exponents[primitive(1)] / exponent();
    double index = 0;
    for (int e = 0; e < 3; ++e) {
      const double at =
          system.atoms[task.atom[0]].position[e] + rounded_product(share, task.apart[e]);
      index += rounded_product(level().inverse[e][axis], at);
    }
    return index;
  }

  SMMFORGE_INLINE Fault fault() const {
    const auto is_outside = [](int index, int count) { return index < 0 || index >= count; };
    if (is_outside(task.level, part.level_count)) return Fault::kLevel;
    if (is_outside(task.mask, 64)) return Fault::kMask;
    for (int side = 0; side < 2; ++side) {
      if (is_outside(task.atom[side], part.atoms)) return Fault::kAtom;
      if (is_outside(task.set[side], system.atoms[task.atom[side]].sets)) return Fault::kSet;
      if (is_outside(task.primitive[side], set(side).primitives)) return Fault::kPrimitive;
    }
    const Index length = Index{set(0).atom_functions} * set(1).atom_functions;
    if (task.block < 0 || task.block > part.length - length) return Fault::kBlock;
    if (!(task.radius >= 0)) return Fault::kRadius;
    for (int axis = 0; axis < 3; ++axis) {
      if (!(task.radius * plane_density(level(), axis) <= kMostReach)) return Fault::kReach;
      if (!(SMMFORGE_MATH(fabs)(centre(axis)) < 1e9)) return Fault::kCentre;
    }
    return Fault::kNone;
  }

  // It leaves the key to the caller.
  SMMFORGE_INLINE Gaussian gaussian(bool is_stepped) const {
    const Level& on = level();
    Gaussian made{.exponent = exponent(),
                  .radius = task.radius,
                  .level = part.levels[task.level],
                  .degree = static_cast<unsigned char>(set(0).l + set(1).l),
                  .mask = static_cast<unsigned char>(task.mask),
                  .is_stepped = is_stepped && task.mask == 0};
    double longest = 0;
    double diagonal = 0;  // It bounds the squared distance from a brick's middle to its corners.
    for (int c = 0; c < 3; ++c) {
      const double index = centre(c);
      const double anchor = SMMFORGE_MATH(floor)(index);
      made.fraction[c] = index - anchor;
      made.anchor[c] = wrapped(static_cast<int>(anchor) - on.shift[c], on.period[c]);
      for (int e = 0; e < 3; ++e) {
        longest = larger(longest, SMMFORGE_MATH(fabs)(on.step[c][e]));
        diagonal += kMiddle * kMiddle * SMMFORGE_MATH(fabs)(on.metric[c][e]);
      }
    }
    if (made.is_stepped) {
      const double least = smaller(on.step[0][0], smaller(on.step[1][1], on.step[2][2]));
      made.radius = least * larger(1.0, SMMFORGE_MATH(ceil)(task.radius / least));
    }
    // A value loses about this many units in its last place when it is made from factors.
    constexpr double kWidestExponent = 200;
    const double farthest = made.radius + SMMFORGE_MATH(sqrt)(diagonal);
    made.is_sharp = made.exponent * farthest * farthest > kWidestExponent;
    if (2 * task.radius < longest) made.radius = -1;
    return made;
  }
};

}  // namespace smmforge::kernel::listing
