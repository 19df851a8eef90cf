// What the host and the kernels for Gaussians on grids agree on. docs/gaussians.md has the
// mathematics.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::gaussians {

inline constexpr int kMostL = 5;
inline constexpr int kMostDegree = 2 * kMostL + 4;  // with tau, forces and the virial
inline constexpr int kMostReach = 500;              // in points from a Gaussian's centre

// A level is cut into bricks of this many points a side.
inline constexpr int kSide = 8;
inline constexpr int kBrickPoints = kSide * kSide * kSide;
inline constexpr double kMiddle = (kSide - 1) / 2.0;

// A box of a periodic grid. The point with index k lies at the sum of k[c] * step[c].
struct Level {
  int period[3];
  int sides[3];
  int shift[3];  // the index of the box's first point
  int border[3];
  double step[3][3];
  double inverse[3][3];
  double metric[3][3];  // the scalar products of the steps
  Index first;          // where its values start in the array of all levels

  // Points beyond one period are never touched.
  SMMFORGE_INLINE int used(int axis) const { return smaller(sides[axis], period[axis]); }
  SMMFORGE_INLINE int bricks(int axis) const { return ceil_div(used(axis), kSide); }
  SMMFORGE_INLINE Index points() const { return Index{sides[0]} * sides[1] * sides[2]; }

  SMMFORGE_INLINE Index at(int x, int y, int z) const {
    return first + x + sides[0] * (y + Index{sides[1]} * z);
  }

  // The squared length of a vector that is given in steps.
  SMMFORGE_INLINE double square(double x, double y, double z) const {
    return x * (metric[0][0] * x + 2 * (metric[0][1] * y + metric[0][2] * z)) +
           y * (metric[1][1] * y + 2 * metric[1][2] * z) + metric[2][2] * z * z;
  }
};

// Functions of one atom that are made from the same primitives.
struct Set {
  int l;  // the greatest
  int primitives;
  int functions;
  int first_function;
  int atom_functions;
  int first_exponent;
  Index first_weight;  // The weights are [primitive][function][monomial].
};

struct Atom {
  double position[3];
  int first_set;
  int sets;
};

// The product of a primitive of one atom and a primitive of another, or of an image of it.
struct Task {
  int level;
  int mask;  // Bits 2c and 2c + 1 leave out the lower and the upper border of axis c.
  int atom[2];
  int set[2];
  int primitive[2];
  Index block;  // the offset of the atoms' block
  double radius;
  double apart[3];  // from the first primitive to the second
};

// The Gaussian factor of a task, placed on its level. Its anchor is the point whose index is the
// centre's, rounded down.
struct alignas(16) Gaussian {
  double fraction[3];  // from the anchor to the centre, in steps
  double exponent;
  double radius;  // It is negative if the task touches no point.
  int anchor[3];  // as an index of the level's box, within one period
  int level;
  int key;  // Tasks with one key form a group.
  unsigned char degree;
  unsigned char mask;
  bool is_stepped;
  bool is_sharp;  // Its values over a brick span too wide a range to be made from factors.
};

// The atoms with their bases, the levels and the tasks.
struct System {
  const Level* levels;
  const Atom* atoms;
  const Set* sets;
  const double* exponents;
  const double* weights;
  const Task* tasks;
  const Gaussian* gaussians;
  int count;
};

// A task's meeting with a brick. A wide Gaussian may meet one brick through several periods.
struct alignas(8) Visit {
  int task;
  unsigned packed;

  static SMMFORGE_INLINE unsigned pack(const int (&corner)[3]) {
    return (corner[0] + 512) | (corner[1] + 512) << 10 | (corner[2] + 512) << 20;
  }

  // From the task's anchor to the brick's first point.
  SMMFORGE_INLINE int corner(int axis) const {
    return static_cast<int>(packed >> 10 * axis & 1023) - 512;
  }
};

// It has a bit for each point of a brick that a visit touches: bit x + 8 y of plane z.
struct alignas(16) Touched {
  unsigned long long planes[kSide];
};

// The tasks of one level and one degree, and in a skewed cell of one exponent.
struct Group {
  int level;
  int first_run;  // A run is the visits of a group to one brick.
  double exponent;
};

// Within a run come first the visits that touch only the lower rows of the brick, then those that
// may touch all, and last those that touch only the upper rows.
inline constexpr int kKindsOfVisit = 3;

// The part of a run that one warp does.
struct alignas(16) Portion {
  int first;
  int count;
  int group;
  int brick;
};

inline constexpr int kLongestPortion = 256;

// A launch that collocates or integrates all tasks of one degree.
struct Sweep {
  System system;
  const Visit* visits;
  const Touched* touched;
  const Group* groups;
  const double* cross_terms;  // [group][point of a brick], in a skewed cell
  const Portion* portions;
  int count;            // of portions
  int task_degree;      // The CPU picks the tasks by this, since it has no visits.
  int degree;           // of the polynomials, which derivatives raise
  const Index* firsts;  // where each task's polynomial starts
  double* polynomials;  // coefficients to collocate, or moments that are added to
  double* grids;
};

}  // namespace smmforge::kernel::gaussians
