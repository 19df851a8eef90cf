// smmforge._core: the C API with addresses as integers. The typed layer above it checks arrays.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <mutex>

#include "binding.hpp"
#include "generator/user/arguments.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/ops/stacks/multiply.hpp"

namespace smmforge::python {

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

namespace {

// One element of any type.
struct Scalar {
  std::complex<double> element;
};

void define_scalar(nb::module_& module) {
  nb::class_<Scalar>(module, "Scalar")
      .def("__init__",
           [](Scalar* made, int32_t type, std::complex<double> value) {
             with_type(checked_type(type), [&]<class T>(T) { new (made) T(narrowed<T>(value)); });
           })
      .def_prop_ro("address", [](const Scalar& self) { return reinterpret_cast<Address>(&self); });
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
  define_struct<smmforge_gaussian_input, int64_t, P, int64_t, P, int64_t, P, I, int64_t, P, int64_t,
                int64_t>(m, "GaussianInput");
  define_struct<smmforge_columns, int64_t, int64_t, int64_t, int64_t, int64_t>(m, "Columns");
  define_struct<smmforge_batch, int64_t, int64_t, int64_t, int64_t, int64_t, Three, Three, Three>(
      m, "Batch");
  define_struct<smmforge_pencils, int32_t, int32_t, int64_t, Three, Three>(m, "Grid");
}

void define_functions(nb::module_& m) {
#define SMMFORGE_DEFINE(name) define(m, #name, smmforge_##name)
  SMMFORGE_DEFINE(create);
  SMMFORGE_DEFINE(multiply_stack);
  SMMFORGE_DEFINE(multiply_batch);
  SMMFORGE_DEFINE(multiply_mixed);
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
  SMMFORGE_DEFINE(hll_multiply_columns);
  SMMFORGE_DEFINE(gaussians_create);
  SMMFORGE_DEFINE(gaussians_collocate);
  SMMFORGE_DEFINE(gaussians_integrate);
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
  m.def(
      "gaussians_destroy",
      [](Address list) { smmforge_gaussians_destroy(from_python<smmforge_gaussians*>(list)); },
      Unlocked());
  m.def("plan_describe", [](Address plan) {
    smmforge_plan_info info{};
    info.struct_size = sizeof info;
    require_ok(smmforge_plan_describe(from_python<smmforge_plan*>(plan), &info));
    return nb::make_tuple(info.c_blocks, info.a_length, info.b_length, info.c_length, info.products,
                          info.flops, info.workspace_bytes, info.route);
  });
}

// Unlike the C API's, these checks know where the operands are.
void define_checks(nb::module_& m) {
  const auto operands = [](Three at) {
    return ops::StackOperands{std::bit_cast<void*>(at[0]), std::bit_cast<void*>(at[1]),
                              std::bit_cast<void*>(at[2])};
  };
  m.def(
      "check_stack",
      [=](Address context, int32_t type, Three sizes, Address entries, int64_t count,
          Three addresses, Three lengths, Address stream) {
        const ops::UniformStack stack{.type = checked_type(type),
                                      .m = sizes[0],
                                      .n = sizes[1],
                                      .k = sizes[2],
                                      .entries = from_python<int32_t*>(entries),
                                      .count = count};
        ops::check_stack(*from_python<smmforge_context*>(context), stack, lengths,
                         from_python<Stream>(stream), operands(addresses));
      },
      Unlocked());
  m.def(
      "check_mixed",
      [=](Address context, int32_t type, Address tasks, int64_t count, Three addresses,
          Three lengths) {
        const ops::MixedStack stack{
            .type = checked_type(type), .tasks = from_python<int32_t*>(tasks), .count = count};
        ops::check_stack(*from_python<smmforge_context*>(context), stack, lengths,
                         operands(addresses));
      },
      Unlocked());
  m.def("span", [](Address first, int32_t type, const std::vector<int64_t>& shape,
                   const std::vector<int64_t>& strides, const char* name, bool written) {
    std::vector<Axis> axes(shape.size());
    for (size_t i = 0; i < shape.size(); ++i) axes[i] = {shape[i], strides.at(i)};
    const Span span = span_of(from_python<void*>(first), checked_type(type), axes, name, written);
    const auto start = reinterpret_cast<Address>(span.start);
    return nb::make_tuple(start, start + span.bytes);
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
        return backend(context).copy_of(from_python<void*>(host), bytes, Lifetime::kCall,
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
  m.def(
      "synchronize",
      [=](Address context, Address stream) {
        backend(context).synchronize(from_python<Stream>(stream));
      },
      Unlocked());
}

void raise_in_python(const std::exception_ptr& thrown, void* error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const user::Mismatch& mismatch) {
    PyErr_SetString(PyExc_TypeError, mismatch.what());
  } catch (const Failure& failure) {
    PyObject* kind =
        failure.code() == Code::kOutOfMemory ? PyExc_MemoryError : static_cast<PyObject*>(error);
    // A compiler's log quotes the user's source, which need not be UTF-8.
    PyErr_Format(failure.code() == Code::kInvalidArgument ? PyExc_ValueError : kind, "%s",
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
  define_arrays(m);
  define_scalar(m);
  define_structs(m);
  define_functions(m);
  define_checks(m);
  define_matrices(m);
  define_buffers(m);
  define_kernels(m);
}
