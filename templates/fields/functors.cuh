// The steps between FFTs: moving boxes of a field, and moving coefficients between meshes and
// lists.
#pragma once

#include "common/items.cuh"
#include "fields/mesh.cuh"

namespace smmforge::kernel::fields {

SMMFORGE_INLINE Index point_of(const Box& box, Triple place, Triple sides) {
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c) place.along[c] += box.first[c];
  return sides.number_of(wrapped(place, sides));
}

// An item is a point of the box within its first period. It adds its periodic copies too, so no two
// items write to one point.
struct AddBox {
  static constexpr const char* kName = "add_box";
  Box box;
  Triple sides;
  const double* from;
  double* field;

  SMMFORGE_INLINE Triple items() const {
    return {{smaller(box.sides[0], sides[0]), smaller(box.sides[1], sides[1]),
             smaller(box.sides[2], sides[2])}};
  }

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const Triple place = items().place_of(item);
    double sum = 0;
    for (int z = place[2]; z < box.sides[2]; z += sides[2]) {
      for (int y = place[1]; y < box.sides[1]; y += sides[1]) {
        SMMFORGE_UNROLL_BY(1)
        for (int x = place[0]; x < box.sides[0]; x += sides[0])
          sum += from[box.sides.number_of({{x, y, z}})];
      }
    }
    field[point_of(box, place, sides)] += sum;
  }
};

// An item is a point of the box.
struct CutBox {
  static constexpr const char* kName = "cut_box";
  Box box;
  Triple sides;
  const double* field;
  double* to;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    to[item] = field[point_of(box, box.sides.place_of(item), sides)];
  }
};

// An item is an entry of a list of coefficients. `places` has its number in the order of an FFT.
struct FromList {
  static constexpr const char* kName = "from_list";
  const int* places;
  const c128* list;
  c128* whole;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    whole[places[item]] = list[item];
  }
};

struct ToList {
  static constexpr const char* kName = "to_list";
  const int* places;
  Spectrum from;
  c128* list;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    list[item] = from.at(from.sides.place_of(places[item]));
  }
};

// An item is a coefficient of `from`. It goes to the one with its Miller indices on a mesh that has
// no shorter side.
struct AddSpectrum {
  static constexpr const char* kName = "add_spectrum";
  Spectrum from;
  Triple sides;
  c128* whole;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const Triple miller = miller_indices(from.sides.place_of(item), from.sides);
    c128& sum = whole[sides.number_of(wrapped(miller, sides))];
    sum = sum + from.at(miller);
  }
};

// An item is a stored coefficient of a real field on `mesh`. That field is the real part of the sum
// of the waves of `from` that the mesh can hold, or a derivative of it.
struct RealPart {
  static constexpr const char* kName = "real_part";
  static constexpr int kNoDerivative = -1;
  Spectrum from;
  Mesh mesh;
  int derivative;  // the Cartesian axis
  bool adds;
  c128* half;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const auto wave = [&](Triple place) {
      const Triple miller = miller_indices(place, mesh.sides);
      const c128 value = from.at(miller);
      return derivative == kNoDerivative ? value
                                         : value * c128{0, mesh.wave_vector(miller, derivative)};
    };
    const Triple place = half_sides(mesh.sides).place_of(item);
    const c128 own = wave(place);
    const c128 opposite = wave(wrapped(negated(place), mesh.sides));
    const c128 mean{(own.re + opposite.re) / 2, (own.im - opposite.im) / 2};
    half[item] = adds ? half[item] + mean : mean;
  }
};

using Functors = FunctorList<AddBox, CutBox, FromList, ToList, AddSpectrum, RealPart>;

}  // namespace smmforge::kernel::fields
