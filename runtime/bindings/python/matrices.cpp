// smmforge_matrix_*.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding.hpp"
#include "runtime/api/matrix_call.hpp"

namespace smmforge::python {
namespace {

using Matrix = smmforge_matrix;

// Valid as long as its matrix.
struct Description {
  explicit Description(Address matrix) {
    require_ok(smmforge_matrix_describe(from_python<Matrix*>(matrix), &shape, &info));
  }

  smmforge_matrix_shape shape{.struct_size = sizeof shape};
  smmforge_matrix_info info{.struct_size = sizeof info};
};

void define_description(nb::module_& module) {
  using D = const Description&;
  nb::class_<Description>(module, "Description")
      .def(nb::init<Address>())
      .def_prop_ro("type", [](D d) { return d.shape.type; })
      .def_prop_ro("symmetry", [](D d) { return d.shape.symmetry; })
      .def_prop_ro("shape", [](D d) { return std::pair(d.info.height, d.info.width); })
      .def_prop_ro("blocks", [](D d) { return d.info.blocks; })
      .def_prop_ro("length", [](D d) { return d.info.length; })
      .def_prop_ro("ranks", [](D d) { return d.info.ranks; })
      .def("sizes", [](D d, int axis) {
        const int32_t* sizes = axis == 0 ? d.shape.row_sizes : d.shape.col_sizes;
        return std::vector(sizes, sizes + (axis == 0 ? d.shape.rows : d.shape.cols));
      });
}

nb::tuple multiply(Address a, Address b, Address c, Address options) {
  Matrix* made = nullptr;
  smmforge_multiply_report report{.struct_size = sizeof report};
  {
    const nb::gil_scoped_release unlocked;
    require_ok(smmforge_matrix_multiply(
        from_python<Matrix*>(a), from_python<Matrix*>(b), from_python<Matrix*>(c),
        from_python<smmforge_multiply_options*>(options), &made, &report));
  }
  return nb::make_tuple(reinterpret_cast<Address>(made), report.flops, report.route,
                        report.planned != 0, report.parts);
}

nb::tuple fields_of(const smmforge_solver_report& r) {
  return nb::make_tuple(r.method, r.iterations, r.error, r.flops, r.chemical_potential, r.condition,
                        r.entropy, r.occupied, r.dropped);
}

// Runs Python after each iteration, and so also its signal handlers.
struct Listener {
  nb::handle callback;
  std::exception_ptr raised;

  static int tell(const smmforge_solver_report* report, void* user) {
    auto& self = *static_cast<Listener*>(user);
    const nb::gil_scoped_acquire locked;
    try {
      self.callback(fields_of(*report));
      return 0;
    } catch (...) {
      self.raised = std::current_exception();
      return 1;
    }
  }
};

// The solver takes its input, two outputs, the options and the report. In Python the options are
// the filter, loose, the order and the threshold, and then the callback.
template <class Input, class Solver>
void define_solver(nb::module_& module, const char* name, Solver solver) {
  module.def(name, [solver](Address input, Address first, Address second,
                            std::tuple<double, bool, int32_t, double> given, nb::handle callback) {
    Listener listener{callback, nullptr};
    const auto [filter, loose, order, threshold] = given;
    const smmforge_solver_options options{.struct_size = sizeof options,
                                          .filter = filter,
                                          .loose = loose ? 1 : 0,
                                          .order = order,
                                          .on_iteration = Listener::tell,
                                          .user = &listener,
                                          .threshold = threshold};
    smmforge_solver_report report{.struct_size = sizeof report};
    smmforge_status status = SMMFORGE_OK;
    {
      const nb::gil_scoped_release unlocked;
      status = solver(from_python<Input*>(input), &options, from_python<Matrix**>(first),
                      from_python<Matrix**>(second), &report);
    }
    if (listener.raised) std::rethrow_exception(listener.raised);
    require_ok(status);
    return fields_of(report);
  });
}

void define_solvers(nb::module_& module) {
  const auto with_one_output = [](auto function) {
    return [function](auto input, auto options, auto result, auto /*second*/, auto report) {
      return function(input, options, result, report);
    };
  };
  define_solver<Matrix>(module, "matrix_sign", with_one_output(smmforge_matrix_sign));
  define_solver<Matrix>(module, "matrix_inverse", with_one_output(smmforge_matrix_inverse));
  define_solver<Matrix>(module, "matrix_sqrt", smmforge_matrix_sqrt);
  define_solver<smmforge_density_problem>(module, "matrix_densities", smmforge_matrix_densities);
}

// With these, an exception of Python's on one rank answers the next checkpoint of the others.
void define_ranks(nb::module_& module) {
  const auto ranks_with = [](Address matrix) -> const smmforge_ranks& {
    return *from_python<Matrix*>(matrix)->ranks;
  };
  module.def("shared_failures", [=](Address matrix) { return ranks_with(matrix).failures; });
  module.def(
      "await_ranks", [=](Address matrix) { ranks_with(matrix).together([] {}); }, Unlocked());
  module.def(
      "share_failure",
      [=](Address matrix, const char* reason) {
        // The caller goes on to raise its own exception.
        guarded([&] { ranks_with(matrix).together([&] { refuse("{}", reason); }); });
      },
      Unlocked());
}

}  // namespace

void define_matrices(nb::module_& module) {
  using P = const void*;
  using I = int32_t;
  define_struct<smmforge_matrix_shape, I, I, int64_t, int64_t, P, P>(module, "Shape");
  define_struct<smmforge_block_csr, P, P, P, P, I, I, I, I>(module, "BlockCsr");
  define_struct<smmforge_dense, P, int64_t, int64_t, int64_t>(module, "Dense");
  define_struct<smmforge_multiply_options, P, P, I, I, I, I, double, I, I, I, I, P>(
      module, "MultiplyOptions");
  define_struct<smmforge_sum_options, P, P, P, double, I, I>(module, "SumOptions");
  define_struct<smmforge_read_options, I, I, int64_t, int64_t, P, P, int64_t>(module,
                                                                              "ReadOptions");
  define_struct<smmforge_density_problem, int64_t, P, P, P, P, double, double, double, int64_t, I,
                I>(module, "DensityProblem");
#define SMMFORGE_DEFINE(name) define(module, "matrix_" #name, smmforge_matrix_##name)
  SMMFORGE_DEFINE(from_blocks);
  SMMFORGE_DEFINE(from_dense);
  SMMFORGE_DEFINE(to_blocks);
  SMMFORGE_DEFINE(to_dense);
  SMMFORGE_DEFINE(read);
  SMMFORGE_DEFINE(write);
  SMMFORGE_DEFINE(distribute);
  SMMFORGE_DEFINE(collect);
  SMMFORGE_DEFINE(sum);
  SMMFORGE_DEFINE(convert);
  SMMFORGE_DEFINE(multiply_elements);
  SMMFORGE_DEFINE(scale);
  SMMFORGE_DEFINE(block);
  SMMFORGE_DEFINE(diagonal);
  SMMFORGE_DEFINE(with_symmetry);
  SMMFORGE_DEFINE(apply);
  SMMFORGE_DEFINE(trace);
  SMMFORGE_DEFINE(dot);
  SMMFORGE_DEFINE(norm);
  SMMFORGE_DEFINE(bounds);
#undef SMMFORGE_DEFINE
  module.def(
      "matrix_destroy",
      [](Address matrix) { smmforge_matrix_destroy(from_python<Matrix*>(matrix)); }, Unlocked());
  module.def("matrix_multiply", multiply);
  define_description(module);
  define_solvers(module);
  define_ranks(module);
}

}  // namespace smmforge::python
