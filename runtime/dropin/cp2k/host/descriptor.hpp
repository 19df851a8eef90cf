// An array of one or two dimensions, as gfortran describes it to a procedure.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace smmforge::cp2k {

template <class Element>
struct Descriptor {
  struct Dimension {
    ptrdiff_t stride;
    ptrdiff_t lower;
    ptrdiff_t upper;
  };

  Element* base;
  std::array<ptrdiff_t, 4> unread;  // the offset, the element's type and the span
  std::array<Dimension, 2> dimensions;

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
};

}  // namespace smmforge::cp2k
