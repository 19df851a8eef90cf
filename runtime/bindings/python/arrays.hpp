// Reads an array's description from a DLPack capsule or a buffer.
#pragma once

#include <nanobind/nanobind.h>

namespace smmforge::python {

namespace nb = nanobind;

using Address = uintptr_t;

void define_arrays(nb::module_& module);

}  // namespace smmforge::python
