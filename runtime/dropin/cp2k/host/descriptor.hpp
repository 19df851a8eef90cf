// An array of up to three dimensions, as gfortran describes it to a procedure. A descriptor of the
// host's has only as many dimensions as its rank.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace smmforge::cp2k {

template <class Element>
struct Descriptor {
  static constexpr int8_t kReal = 3;
  static constexpr int8_t kDerived = 5;

  struct Dimension {
    ptrdiff_t stride;
    ptrdiff_t lower;
    ptrdiff_t upper;
  };

  Element* base;
  ptrdiff_t offset;
  size_t element_bytes;
  int version;
  int8_t rank;
  int8_t type;
  int16_t attribute;
  ptrdiff_t span;
  std::array<Dimension, 3> dimensions;

  Element at(ptrdiff_t i, ptrdiff_t j = 0) const {
    return base[i * dimensions[0].stride + j * dimensions[1].stride];
  }

  ptrdiff_t extent(int dimension = 0) const {
    return std::max<ptrdiff_t>(dimensions[dimension].upper - dimensions[dimension].lower + 1, 0);
  }

  std::vector<Element> vector(int count) const {
    std::vector<Element> all(count);
    for (int i = 0; i < count; ++i) all[i] = at(i);
    return all;
  }

  // These two touch only the first dimension.
  Descriptor copy() const {
    Descriptor made{};
    std::memcpy(&made, this, kVectorBytes);
    return made;
  }

  void describe_objects(Element* objects, ptrdiff_t bytes_each, ptrdiff_t count) {
    const Descriptor made{objects, -1,         static_cast<size_t>(bytes_each),
                          0,       1,          kDerived,
                          0,       bytes_each, {{{1, 1, count}}}};
    std::memcpy(this, &made, kVectorBytes);
  }

 private:
  static constexpr size_t kVectorBytes = 40 + sizeof(Dimension);
};

}  // namespace smmforge::cp2k
