// What the host and the patch kernel agree on.
//
// Blocks are cut into pieces of at most 32 a side. A panel is a few rows of A's pieces, or columns
// of B's, and a patch is the pieces of C where two panels cross. A bundle is the pieces that a
// panel has at one k, packed side by side. A step multiplies a bundle of A by one of B.
#pragma once

#include "product/target.cuh"
#include "smm/arguments.cuh"

namespace smmforge::kernel::patch {

using smm::Math;

inline constexpr int kMostUnits = 4;     // of 8 rows or columns, in a piece
inline constexpr int kMostMembers = 24;  // of a panel
inline constexpr int kPlaceBytes = 32;

// Under a filter a packed piece starts with this. Two pieces are not multiplied if the product of
// their weights is less than 1.
struct Header {
  double weight;
  double heaviest;  // of the bundle; set in its first piece only
};

inline constexpr int kHeaderBytes = kPlaceBytes;

// A packed piece is padded with zeros to whole units, and to whole quads of 4 values of k. A piece
// of B is stored as its transpose. Each quad of each unit is one tensor-core fragment.
SMMFORGE_INLINE constexpr int packed_index(int row, int k, int units) {
  return (k / 4 * units * 8 + row) * 4 + k % 4;
}

SMMFORGE_INLINE constexpr int piece_bytes(int units, int quads, int element_bytes, int header) {
  return header + units * quads * kWarpSize * element_bytes;
}

struct Bundle {
  unsigned place;     // in the packed operand, in units of kPlaceBytes
  unsigned contents;  // a bit for each member that is present, and above those the quads

  SMMFORGE_INLINE constexpr unsigned members() const { return contents % (1U << kMostMembers); }
  SMMFORGE_INLINE constexpr int quads() const { return static_cast<int>(contents >> kMostMembers); }
};

struct alignas(16) Step {
  Bundle a;
  Bundle b;
};

using product::Piece;
using product::Target;

// The first `whole` patches are a job each. So that the GPU stays full to the end, the others are
// cut over k into `parts` jobs, whose sums go to memory and are combined by a later kernel.
struct Jobs {
  int whole;
  int cut;
  int parts;

  SMMFORGE_INLINE constexpr int count() const { return whole + cut * parts; }

  SMMFORGE_INLINE constexpr int patch_of(int job) const {
    return job < whole ? job : whole + (job - whole) % cut;
  }

  // The job's share of its patch's steps.
  SMMFORGE_INLINE constexpr Range steps_of(int job, const int* starts) const {
    const Range all{starts[patch_of(job)], starts[patch_of(job) + 1]};
    if (job < whole) return all;
    const Index part = (job - whole) / cut;
    return {all.begin + static_cast<int>(part * (all.end - all.begin) / parts),
            all.begin + static_cast<int>((part + 1) * (all.end - all.begin) / parts)};
  }
};

// How a patch is made of pieces.
struct Geometry {
  int rows;
  int cols;
  int units_m;
  int units_n;
  bool atomic;

  SMMFORGE_INLINE constexpr int pieces() const { return rows * cols; }
  SMMFORGE_INLINE constexpr int piece_elements() const { return 64 * units_m * units_n; }
};

struct Arguments {
  const char* a;  // packed
  const char* b;
  void* c;
  const int* starts;  // of each patch's steps
  const Step* steps;
  const Target* targets;  // of each patch, column-major
  int* tickets;           // 0 at the launch
  void* partials;         // for each job of a cut patch, its pieces, column-major and padded
  Scaling scaling;
  Jobs jobs;
  int header;         // 0, or the bytes that the filter puts before a piece
  Geometry geometry;  // which the generic kernel is not compiled for
};

struct Specialisation {
  int units_m = 0;
  int units_n = 0;
  int quads = 0;  // 0 if they vary from step to step

  // The tunables of generator/product/patch/space.cpp.
  Math math = Math::kFma;
  int warps_m = 1;
  int warps_n = 1;
  int pieces_m = 1;  // of one warp
  int pieces_n = 1;
  int occupancy = 1;  // thread blocks on a multiprocessor
  int ring = 0;       // KiB
  int bulk =
      0;  // the ring is filled by the bulk engine, and not by asynchronous copies of the lanes
  int atomic = 0;  // with a beta of 1 the sums are added in L2, and C is never loaded

  SMMFORGE_INLINE constexpr int ring_bytes() const { return ring << 10; }
  SMMFORGE_INLINE constexpr int workers() const { return warps_m * warps_n; }
  SMMFORGE_INLINE constexpr int rows() const { return warps_m * pieces_m; }
  SMMFORGE_INLINE constexpr int cols() const { return warps_n * pieces_n; }
};

inline constexpr int kGenericWarps = 4;

// Shared memory holds the barriers and notices of this many slots, and then the ring.
inline constexpr int kSlots = kWarpSize;
inline constexpr int kRingOffset = 1024;

}  // namespace smmforge::kernel::patch
