// The C entry points of the solvers.
#include "runtime/solvers/solvers.hpp"

#include "runtime/api/matrix_call.hpp"
#include "runtime/ops/matrix/elements.hpp"

namespace smmforge {
namespace {

smmforge_solver_report public_report(const solvers::Report& report) {
  return {.struct_size = sizeof(smmforge_solver_report),
          .method = report.method,
          .iterations = report.iterations,
          .error = report.error,
          .flops = report.flops,
          .chemical_potential = report.chemical_potential,
          .condition = report.condition,
          .entropy = report.entropy,
          .occupied = report.occupied,
          .dropped = report.dropped};
}

// What every solver is given and gives back, besides its matrices.
class SolverCall {
 public:
  SolverCall(const MatrixCall& call, const smmforge_solver_options* options,
             smmforge_solver_report* report)
      : algebra_(call.algebra()), given_(read_options(options)), report_(report) {
    check_writable(report, "report");
    call.agree_on(given_.filter, given_.loose, given_.order, given_.threshold);
  }

  int order(int otherwise) const {
    return given_.order == 0 ? otherwise : within(given_.order, 2, 3, "order");
  }

  solvers::Options options() const {
    solvers::Options made{.filter = {.threshold = given_.filter, .loose = given_.loose != 0},
                          .algebra = &algebra_,
                          .threshold = given_.threshold};
    if (given_.on_iteration == nullptr) return made;
    made.on_iteration = [this](const solvers::Report& so_far) {
      const smmforge_solver_report told = public_report(so_far);
      if (given_.on_iteration(&told, given_.user) != 0)
        fail(Code::kStopped, "the callback stopped {} after iteration {}", told.method,
             told.iterations);
    };
    return made;
  }

  void finish(const solvers::Report& report) const {
    if (report_ != nullptr) write_struct(report_, public_report(report), "report");
  }

  ops::Matrix finish(const solvers::Solution& solution) const {
    finish(solution.report);
    return solution.matrix;
  }

 private:
  const solvers::Algebra& algebra_;
  smmforge_solver_options given_;
  smmforge_solver_report* report_;
};

solvers::Method checked_method(int32_t method) {
  return static_cast<solvers::Method>(within(method, 0, SMMFORGE_METHOD_DIAGONALISE, "method"));
}

// A real matrix beside a complex one becomes complex.
solvers::DensityInput density_input(const smmforge_matrix* h, const smmforge_matrix* s,
                                    const smmforge_matrix* inverse_root, double weight) {
  Type type = value_of(h, "h").type();
  for (const smmforge_matrix* other : {s, inverse_root}) {
    if (other != nullptr) type = ops::common_type(type, other->value.type());
  }
  const auto if_any = [&](const smmforge_matrix* other) {
    return other == nullptr ? std::nullopt : std::optional(ops::converted(other->value, type));
  };
  return {ops::converted(h->value, type), if_any(s), if_any(inverse_root), weight};
}

solvers::DensityProblem density_problem(const MatrixCall& call,
                                        const smmforge_density_problem& given,
                                        bool energy_weighted) {
  solvers::DensityProblem problem{.temperature = given.temperature,
                                  .energy_weighted = energy_weighted};
  if (given.sets_method != 0) problem.method = checked_method(given.method);
  if (given.sets_chemical_potential != 0) {
    problem.chemical_potential = given.chemical_potential;
  } else {
    problem.occupied = given.occupied;
  }
  within(given.count, 1, kMostEntries, "count");
  required(given.h, "h");
  std::vector<double> stated;
  for (int64_t i = 0; i < given.count; ++i) {
    const solvers::DensityInput& input = problem.inputs.emplace_back(
        density_input(given.h[i], given.s != nullptr ? given.s[i] : nullptr,
                      given.inverse_sqrt != nullptr ? given.inverse_sqrt[i] : nullptr,
                      given.weights != nullptr ? given.weights[i] : 1));
    stated.insert(stated.end(),
                  {input.weight, input.s ? 1.0 : 0.0, input.inverse_root ? 1.0 : 0.0});
  }
  call.agree_on(stated, problem.occupied, problem.chemical_potential.value_or(NAN),
                problem.temperature, problem.method ? given.method : -1, energy_weighted);
  return problem;
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_matrix_sign(const smmforge_matrix* a,
                                     const smmforge_solver_options* options,
                                     smmforge_matrix** result, smmforge_solver_report* report) {
  using namespace smmforge;
  return MatrixCall::run("sign", {a}, {result}, [&](MatrixCall& call) {
    required(result, "result");
    const SolverCall solver(call, options, report);
    call.give(result,
              solver.finish(solvers::sign(value_of(a, "a"), solver.options(), solver.order(2))));
  });
}

smmforge_status smmforge_matrix_inverse(const smmforge_matrix* s,
                                        const smmforge_solver_options* options,
                                        smmforge_matrix** result, smmforge_solver_report* report) {
  using namespace smmforge;
  return MatrixCall::run("inverse", {s}, {result}, [&](MatrixCall& call) {
    required(result, "result");
    const SolverCall solver(call, options, report);
    call.give(result, solver.finish(solvers::inverse(value_of(s, "s"), solver.options())));
  });
}

smmforge_status smmforge_matrix_sqrt(const smmforge_matrix* s,
                                     const smmforge_solver_options* options, smmforge_matrix** root,
                                     smmforge_matrix** inverse_root,
                                     smmforge_solver_report* report) {
  using namespace smmforge;
  return MatrixCall::run("sqrt", {s}, {root, inverse_root}, [&](MatrixCall& call) {
    if (root == nullptr && inverse_root == nullptr) refuse("both root and inverse_root are NULL");
    const SolverCall solver(call, options, report);
    const solvers::RootOptions how{.order = solver.order(3),
                                   .wants_root = root != nullptr,
                                   .wants_inverse_root = inverse_root != nullptr};
    call.agree_on(how.wants_root, how.wants_inverse_root);
    const solvers::Roots roots = solvers::square_roots(value_of(s, "s"), solver.options(), how);
    solver.finish(roots.report);
    if (how.wants_root) call.give(root, roots.root);
    if (how.wants_inverse_root) call.give(inverse_root, roots.inverse_root);
  });
}

smmforge_status smmforge_matrix_density(const smmforge_matrix* h, const smmforge_matrix* s,
                                        int64_t occupied, int32_t method,
                                        const smmforge_solver_options* options,
                                        smmforge_matrix** result, smmforge_solver_report* report) {
  const smmforge_density_problem problem{.struct_size = sizeof problem,
                                         .count = 1,
                                         .h = &h,
                                         .s = &s,
                                         .occupied = static_cast<double>(occupied),
                                         .sets_method = 1,
                                         .method = method};
  return smmforge_matrix_densities(&problem, options, result, nullptr, report);
}

smmforge_status smmforge_matrix_densities(const smmforge_density_problem* problem,
                                          const smmforge_solver_options* options,
                                          smmforge_matrix** results,
                                          smmforge_matrix** energy_weighted,
                                          smmforge_solver_report* report) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(problem, "problem");
    std::vector<const smmforge_matrix*> operands;
    for (const auto* list : {given.h, given.s, given.inverse_sqrt}) {
      const auto some = listed(list, given.count);
      operands.insert(operands.end(), some.begin(), some.end());
    }
    for (smmforge_matrix** list : {results, energy_weighted})
      std::ranges::fill(listed(list, given.count), nullptr);
    require_ok(MatrixCall::run(
        "densities", Operands(operands.begin(), operands.end()), {}, [&](MatrixCall& call) {
          required(results, "result");
          const SolverCall solver(call, options, report);
          const solvers::Densities found = solvers::density_matrices(
              density_problem(call, given, energy_weighted != nullptr), solver.options());
          solver.finish(found.report);
          for (int64_t i = 0; i < given.count; ++i) {
            call.give(results + i, found.densities[i]);
            if (energy_weighted != nullptr)
              call.give(energy_weighted + i, found.energy_weighted[i]);
          }
        }));
  });
}
