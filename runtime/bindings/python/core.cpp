// smmforge._core: the C API with addresses as integers. The typed layer above it checks arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <map>
#include <mutex>

#include "runtime/api/boundary.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/core/jit/background.hpp"

namespace smmforge::python {
namespace {

namespace nb = nanobind;

using Address = uintptr_t;
using Array = nb::ndarray<nb::ro>;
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

// A C struct that Python fills in by position, after its struct_size.
template <class Struct, class... Fields>
void define_struct(nb::module_& module, const char* name) {
  nb::class_<Struct>(module, name)
      .def("__init__",
           [](Struct* made, Given<Fields>... fields) {
             new (made) Struct{sizeof(Struct), from_python<Fields>(fields)...};
           })
      .def_prop_ro("address", [](const Struct& self) { return reinterpret_cast<Address>(&self); });
}

// Makes a GPU current, and returns the context that was.
Address enter_gpu(int ordinal, Address stream) {
  static std::mutex mutex;
  static auto& gpus = *new std::map<int, std::unique_ptr<Device>>;
  const std::lock_guard lock(mutex);
  refuse_if_forked();
  CUcontext before = nullptr;
  cuda().current(&before);
  if (!gpus[ordinal]) gpus[ordinal] = open_gpu(ordinal);
  if (gpus[ordinal]->bind() != ContextScope(from_python<CUstream>(stream)).id()) {
    cuda().set_current(before);
    refuse("the stream is not one of GPU {}, where the arrays are", ordinal);
  }
  return reinterpret_cast<Address>(before);
}

// Holds an array's memory for as long as it lasts.
struct Memory {
  Array array;
};

void define_memory(nb::module_& module) {
  const auto each_axis = [](auto get) {
    return [get](const Memory& self) {
      std::vector<int64_t> values(self.array.ndim());
      for (size_t axis = 0; axis < values.size(); ++axis) values[axis] = get(self.array, axis);
      return values;
    };
  };
  nb::class_<Memory>(module, "Memory")
      .def(nb::init<Array>(), nb::arg().noconvert())
      .def_prop_ro("address",
                   [](const Memory& self) { return reinterpret_cast<Address>(self.array.data()); })
      .def_prop_ro("code",
                   [](const Memory& self) {
                     return self.array.dtype().lanes == 1 ? self.array.dtype().code : -1;
                   })
      .def_prop_ro("bits", [](const Memory& self) { return self.array.dtype().bits; })
      .def_prop_ro("shape",
                   each_axis([](const Array& array, size_t axis) { return array.shape(axis); }))
      .def_prop_ro("strides",
                   each_axis([](const Array& array, size_t axis) { return array.stride(axis); }));
}

void define_structs(nb::module_& m) {
  using P = const void*;
  using I = const int32_t*;
  using O = int32_t*;
  define_struct<smmforge_options, int32_t, int32_t>(m, "Options");
  define_struct<smmforge_product, int64_t, int64_t, int64_t, int32_t, int32_t, int64_t, P>(
      m, "Product");
  define_struct<smmforge_mixed, int32_t, int32_t, int64_t, int64_t, P, I>(m, "Mixed");
  define_struct<smmforge_block_pattern, int64_t, int64_t, I, I, I, I, I>(m, "Pattern");
  define_struct<smmforge_plan_options, int32_t, int32_t, int64_t, double>(m, "PlanOptions");
  define_struct<smmforge_coo, int32_t, int32_t, int64_t, int64_t, int64_t, I, I, P, int32_t,
                int32_t, int64_t>(m, "Coo");
  define_struct<smmforge_hll_arrays, O, O, O, O, O, void*>(m, "HllArrays");
  using Extent = std::array<int64_t, 3>;
  nb::class_<smmforge_pencils>(m, "Grid")
      .def("__init__",
           [](smmforge_pencils* made, int32_t type, int32_t order, int64_t width, Extent e,
              Extent p) {
             new (made) smmforge_pencils{sizeof *made,      type, order, width, {e[0], e[1], e[2]},
                                         {p[0], p[1], p[2]}};
           })
      .def_prop_ro("address",
                   [](const smmforge_pencils& self) { return reinterpret_cast<Address>(&self); });
}

void define_functions(nb::module_& m) {
#define SMMFORGE_DEFINE(name) define(m, #name, smmforge_##name)
  SMMFORGE_DEFINE(create);
  SMMFORGE_DEFINE(multiply_stack);
  SMMFORGE_DEFINE(check_stack);
  SMMFORGE_DEFINE(multiply_mixed);
  SMMFORGE_DEFINE(check_mixed);
  SMMFORGE_DEFINE(transpose_blocks);
  SMMFORGE_DEFINE(block_norms);
  SMMFORGE_DEFINE(plan_create);
  SMMFORGE_DEFINE(plan_result);
  SMMFORGE_DEFINE(plan_run);
  SMMFORGE_DEFINE(pencil_size);
  SMMFORGE_DEFINE(pencil_reorder);
  SMMFORGE_DEFINE(pencil_split);
  SMMFORGE_DEFINE(pencil_sum);
  SMMFORGE_DEFINE(pencil_axpby);
  SMMFORGE_DEFINE(pencil_dot);
  SMMFORGE_DEFINE(pencil_halo);
  SMMFORGE_DEFINE(hll_create);
  SMMFORGE_DEFINE(hll_sizes);
  SMMFORGE_DEFINE(hll_read);
  SMMFORGE_DEFINE(hll_multiply);
#undef SMMFORGE_DEFINE
  // Other threads may still use a context at exit, so it is never destroyed.
  m.def(
      "report",
      [](Address context) {
        from_python<smmforge_context*>(context)->report();
        await_background();
      },
      Unlocked());
  m.def(
      "plan_destroy",
      [](Address plan) { smmforge_plan_destroy(from_python<smmforge_plan*>(plan)); }, Unlocked());
  m.def(
      "hll_destroy", [](Address hll) { smmforge_hll_destroy(from_python<smmforge_hll*>(hll)); },
      Unlocked());
  m.def("plan_describe", [](Address plan) {
    smmforge_plan_info info{};
    info.struct_size = sizeof info;
    require_ok(smmforge_plan_describe(from_python<smmforge_plan*>(plan), &info));
    return nb::make_tuple(info.c_blocks, info.a_length, info.b_length, info.c_length, info.products,
                          info.flops, info.workspace_bytes, info.route);
  });
}

// The back end's memory, for small arrays that a call needs there.
void define_buffers(nb::module_& m) {
  const auto backend = [](Address context) -> Backend& {
    return *from_python<smmforge_context*>(context)->backend;
  };
  nb::class_<Buffer>(m, "Buffer").def_prop_ro("address", [](const Buffer& self) {
    return reinterpret_cast<Address>(self.as());
  });
  m.def(
      "upload",
      [=](Address context, Address host, size_t bytes, Address stream) {
        return backend(context).copy_of(from_python<void*>(host), bytes, Life::kCall,
                                        from_python<Stream>(stream));
      },
      Unlocked());
  m.def(
      "download",
      [=](Address context, Address host, Address from, size_t bytes, Address stream) {
        backend(context).download(from_python<void*>(host), from_python<void*>(from), bytes,
                                  from_python<Stream>(stream));
      },
      Unlocked());
}

void raise_in_python(const std::exception_ptr& thrown, void* error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    PyObject* kind =
        failure.code() == Code::kOutOfMemory ? PyExc_MemoryError : static_cast<PyObject*>(error);
    PyErr_SetString(failure.code() == Code::kInvalidArgument ? PyExc_ValueError : kind,
                    failure.what());
  }
}

}  // namespace
}  // namespace smmforge::python

NB_MODULE(_core, m) {
  using namespace smmforge;
  using namespace smmforge::python;
  nb::register_exception_translator(raise_in_python, PyExc_RuntimeError);
  m.attr("version") = smmforge_version();
  m.def("enter_gpu", enter_gpu, Unlocked());
  m.def("leave_gpu", [](Address before) { cuda().set_current(from_python<CUcontext>(before)); });
  define_memory(m);
  define_structs(m);
  define_functions(m);
  define_buffers(m);
}
