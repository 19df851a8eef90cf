// How the C API's functions and structs appear in Python: with addresses as integers.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>

#include <bit>
#include <cstring>

#include "runtime/api/boundary.hpp"

namespace smmforge::python {

namespace nb = nanobind;

using Address = uintptr_t;
using Three = std::array<int64_t, 3>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// An argument as the C API wants it.
template <class Wanted>
using Given = std::conditional_t<std::is_pointer_v<Wanted>, Address, Wanted>;

template <class Wanted>
Wanted from_python(Given<Wanted> value) {
  return std::bit_cast<Wanted>(value);
}

template <class... Args>
void define(nb::module_& module, const char* name, smmforge_status (*function)(Args...)) {
  module.def(
      name, [function](Given<Args>... args) { require_ok(function(from_python<Args>(args)...)); },
      Unlocked());
}

// A C struct that Python fills in by position, after its struct_size. The fields have the struct's
// layout, but an array may be one or several.
template <class Struct, class... Fields>
void define_struct(nb::module_& module, const char* name) {
  static_assert((sizeof(size_t) + ... + sizeof(Fields)) == sizeof(Struct));
  nb::class_<Struct>(module, name)
      .def("__init__",
           [](Struct* made, Given<Fields>... fields) {
             auto* next = reinterpret_cast<char*>(made);
             const auto append = [&](auto field) {
               std::memcpy(next, &field, sizeof field);
               next += sizeof field;
             };
             append(sizeof(Struct));
             (append(fields), ...);
           })
      .def_prop_ro("address", [](const Struct& self) { return reinterpret_cast<Address>(&self); });
}

// Makes a GPU current, and returns the context that was.
Address enter_gpu(int ordinal, Address stream);

void define_arrays(nb::module_& module);
void define_kernels(nb::module_& module);
void define_matrices(nb::module_& module);

}  // namespace smmforge::python
