// Fields on a periodic mesh, and their Fourier coefficients. x runs fastest in every array.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::fields {

struct Triple {
  int along[3];

  SMMFORGE_INLINE int operator[](int axis) const { return along[axis]; }
  SMMFORGE_INLINE Index product() const { return Index{along[0]} * along[1] * along[2]; }

  // These two take the triple as the sides of an array.
  SMMFORGE_INLINE Index number_of(Triple at) const {
    return at[0] + along[0] * (at[1] + Index{along[1]} * at[2]);
  }

  SMMFORGE_INLINE Triple place_of(Index number) const {
    const auto row = static_cast<int>(number / along[0]);
    return {{static_cast<int>(number - Index{row} * along[0]), row % along[1], row / along[1]}};
  }
};

SMMFORGE_INLINE Triple wrapped(Triple index, Triple sides) {
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c)
    index.along[c] = index[c] % sides[c] + (index[c] % sides[c] < 0 ? sides[c] : 0);
  return index;
}

SMMFORGE_INLINE Triple negated(Triple index) { return {{-index[0], -index[1], -index[2]}}; }

// Miller indices run from -N/2 to (N - 1)/2, both rounded towards 0. So an even side has -N/2, but
// not its opposite.
SMMFORGE_INLINE Triple miller_indices(Triple place, Triple sides) {
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c) place.along[c] -= place[c] > (sides[c] - 1) / 2 ? sides[c] : 0;
  return place;
}

// The coefficients of a real field are kept only for the indices of x from 0 to N/2.
SMMFORGE_INLINE Triple half_sides(Triple sides) { return {{sides[0] / 2 + 1, sides[1], sides[2]}}; }

struct Mesh {
  Triple sides;
  double inverse[3][3];  // of the matrix whose rows are the steps

  SMMFORGE_INLINE double wave_vector(Triple miller, int component) const {
    constexpr double kTurn = 6.283185307179586476925;
    double sum = 0;
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c) sum += miller[c] * inverse[component][c] / sides[c];
    return kTurn * sum;
  }
};

// A block of a mesh's points. It may wrap around, and may be longer than the mesh.
struct Box {
  Triple first;
  Triple sides;
};

// Coefficients in the order of an FFT. They need not be those of a real field, unless only half of
// them are stored.
struct Spectrum {
  const c128* values;
  Triple sides;
  bool is_half;
  double scale = 1;

  SMMFORGE_INLINE c128 at(Triple miller) const {
    const Triple place = wrapped(miller, sides);
    const Triple stored = is_half ? half_sides(sides) : sides;
    const bool is_mirrored = place[0] >= stored[0];
    const c128 value =
        values[stored.number_of(is_mirrored ? wrapped(negated(miller), sides) : place)];
    return {scale * value.re, is_mirrored ? -scale * value.im : scale * value.im};
  }
};

}  // namespace smmforge::kernel::fields
