// The C entry points of the algebra of matrices.
#include "runtime/api/matrix_call.hpp"
#include "runtime/ops/matrix/symmetry.hpp"

namespace smmforge {
namespace {

ops::Operand operand_of(ops::Matrix matrix, int32_t op) {
  within(op, 0, SMMFORGE_OP_ADJOINT, "op");
  return {std::move(matrix), (op & SMMFORGE_OP_TRANSPOSE) != 0, (op & SMMFORGE_OP_CONJUGATE) != 0};
}

int64_t height_of(const ops::Operand& a) {
  return a.transposed ? a.matrix.cols() : a.matrix.rows();
}
int64_t width_of(const ops::Operand& a) { return a.transposed ? a.matrix.rows() : a.matrix.cols(); }

ops::Filter filter_of(const smmforge_multiply_options& given, const ops::Operand& a) {
  const size_t rows = (a.transposed ? a.matrix.col_sizes() : a.matrix.row_sizes()).size();
  return {.threshold = given.filter,
          .in_floats = given.in_floats != 0,
          .loose = given.loose != 0,
          .drops = given.keep_small == 0,
          .row_counts = {given.row_counts, given.row_counts == nullptr ? 0 : rows}};
}

ops::Matrix checked_as(const MatrixCall& call, const ops::Matrix& matrix, ops::Symmetry symmetry,
                       const char* name) {
  return call.grid() != nullptr ? call.grid()->with_symmetry(matrix, symmetry, name)
                                : ops::with_symmetry(matrix, symmetry, name);
}

// The product takes on the storage of its c, so c is first stored as the call says the result is.
std::optional<ops::Matrix> old_result(const MatrixCall& call, const smmforge_matrix* c,
                                      ops::Number beta, ops::Symmetry symmetry) {
  if (c == nullptr) return std::nullopt;
  const ops::Matrix old = call.operand(c, "c");
  if (beta != 0.0 || old.symmetry() == symmetry) return checked_as(call, old, symmetry, "c");
  return call.algebra().sum({{0, old}}, {.symmetry = symmetry});
}

void store_number(ops::Number number, double* result) {
  required(result, "result") = number.real();
  result[1] = number.imag();
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_matrix_multiply(const smmforge_matrix* a, const smmforge_matrix* b,
                                         const smmforge_matrix* c,
                                         const smmforge_multiply_options* options,
                                         smmforge_matrix** result,
                                         smmforge_multiply_report* report) {
  using namespace smmforge;
  return MatrixCall::run("multiply", {a, b, c}, {result}, [&](MatrixCall& call) {
    required(result, "result");
    check_writable(report, "report");
    const auto given = read_options(options);
    const ops::Operand left = operand_of(call.operand(a, "a"), given.op_a);
    const ops::Operand right = operand_of(call.operand(b, "b"), given.op_b);
    const ops::Number alpha = scalar_at(given.alpha, call.type(), 1);
    const ops::Number beta = scalar_at(given.beta, call.type(), 0);
    const ops::Symmetry symmetry = checked_symmetry(given.symmetry);
    call.agree_on(given.op_a, given.op_b, alpha, beta, symmetry, given.keep_pattern, given.filter);
    const ops::ProductOptions how{.alpha = alpha,
                                  .beta = beta,
                                  .c = old_result(call, c, beta, symmetry),
                                  .symmetry = symmetry,
                                  .keep_pattern = given.keep_pattern != 0,
                                  .filter = filter_of(given, left),
                                  .route = static_cast<ops::RouteKind>(
                                      within(given.route, 0, SMMFORGE_ROUTE_DENSE, "route"))};
    ops::ProductReport done;
    call.give(result, call.algebra().multiply(left, right, how, &done));
    if (report == nullptr) return;
    write_struct(report,
                 {.flops = done.flops,
                  .route = static_cast<int32_t>(done.route),
                  .planned = done.planned ? 1 : 0,
                  .parts = done.parts},
                 "report");
  });
}

smmforge_status smmforge_matrix_sum(int64_t count, const smmforge_matrix* const* terms,
                                    const smmforge_sum_options* options, smmforge_matrix** result) {
  using namespace smmforge;
  const auto given_terms = listed(terms, count);
  return MatrixCall::run(
      "sum", Operands(given_terms.begin(), given_terms.end()), {result}, [&](MatrixCall& call) {
        required(result, "result");
        const auto given = read_options(options);
        within(count, 1, kMostEntries, "count");
        value_of(required(terms, "terms"), "a term");
        const Type type = call.type();
        const auto* factors = static_cast<const char*>(given.factors);
        std::vector<ops::Term> all;
        std::vector<ops::Number> stated;
        for (int64_t i = 0; i < count; ++i) {
          const int32_t op = given.ops == nullptr ? 0 : given.ops[i];
          all.push_back(
              {scalar_at(factors == nullptr ? nullptr : factors + i * size_of(type), type, 1),
               operand_of(call.operand(terms[i], "a term"), op)});
          stated.insert(stated.end(), {all.back().factor, static_cast<double>(op)});
        }
        ops::SumOptions how{.shift = scalar_at(given.shift, type, 0), .filter = given.filter};
        if (given.sets_symmetry != 0) how.symmetry = checked_symmetry(given.symmetry);
        call.agree_on(stated, how.shift, how.filter, how.symmetry ? given.symmetry : -1);
        call.give(result, call.algebra().sum(all, how));
      });
}

smmforge_status smmforge_matrix_with_symmetry(const smmforge_matrix* matrix, int32_t symmetry,
                                              smmforge_matrix** result) {
  using namespace smmforge;
  return MatrixCall::run("with_symmetry", {matrix}, {result}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    call.agree_on(symmetry);
    call.give(result, checked_as(call, value, checked_symmetry(symmetry), "the matrix"));
  });
}

smmforge_status smmforge_matrix_apply(const smmforge_matrix* a, int32_t op, int64_t columns,
                                      const void* alpha, const smmforge_dense* x, const void* beta,
                                      const smmforge_dense* y, void* stream) {
  using namespace smmforge;
  return MatrixCall::run("apply", {a}, {}, [&](MatrixCall& call) {
    const ops::Operand left = operand_of(value_of(a, "a"), op);
    within(columns, 0, INT32_MAX, "columns");
    const auto in = dense_array<const void>(*a->context, x, width_of(left), stream, "x");
    const auto out = dense_array<void>(*a->context, y, height_of(left), stream, "y");
    if (in.data == out.data && in.data != nullptr) refuse("x and y overlap");
    const ops::Number of_product = scalar_at(alpha, call.type(), 1);
    const ops::Number of_y = scalar_at(beta, call.type(), 0);
    call.agree_on(op, columns, of_product, of_y);
    call.grid() != nullptr ? call.grid()->multiply_dense(of_product, left, in, of_y, out, columns)
                           : ops::multiply_dense(of_product, left, in, of_y, out, columns);
    left.matrix.queue().wait();
  });
}

smmforge_status smmforge_matrix_trace(const smmforge_matrix* matrix, double result[2]) {
  using namespace smmforge;
  return MatrixCall::run("trace", {matrix}, {}, [&](MatrixCall& call) {
    store_number(call.algebra().complex_trace(value_of(matrix, "matrix")), result);
  });
}

smmforge_status smmforge_matrix_dot(const smmforge_matrix* x, const smmforge_matrix* y,
                                    double result[2]) {
  using namespace smmforge;
  return MatrixCall::run("dot", {x, y}, {}, [&](MatrixCall& call) {
    const ops::Matrix first = call.operand(x, "x");
    store_number(call.algebra().complex_dot(first, call.operand(y, "y")), result);
  });
}

smmforge_status smmforge_matrix_norm(const smmforge_matrix* matrix, int32_t kind, double* result) {
  using namespace smmforge;
  return MatrixCall::run("norm", {matrix}, {}, [&](MatrixCall& call) {
    const int checked = within(kind, 0, SMMFORGE_NORM_LARGEST_ROW_SUM, "kind");
    call.agree_on(kind);
    required(result, "result") =
        call.algebra().norm(value_of(matrix, "matrix"), static_cast<ops::Norm>(checked));
  });
}

smmforge_status smmforge_matrix_bounds(const smmforge_matrix* matrix, int64_t steps,
                                       double tolerance, double bounds[2], int32_t* converged) {
  using namespace smmforge;
  return MatrixCall::run("bounds", {matrix}, {}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    const int most = within(steps, 0, INT32_MAX, "steps");
    if (!(tolerance >= 0)) refuse("tolerance is {}, but must not be negative", tolerance);
    call.agree_on(steps, tolerance);
    ops::Bounds found{};
    if (const distributed::Grid* grid = call.grid()) {
      found = most == 0 ? grid->gershgorin_bounds(value)
                        : grid->checked_lanczos_bounds(value, tolerance, most);
    } else {
      found = most == 0 ? ops::gershgorin_bounds(value)
                        : ops::checked_lanczos_bounds(value, tolerance, most);
    }
    required(bounds, "bounds") = found.lower;
    bounds[1] = found.upper;
    if (converged != nullptr) *converged = found.converged ? 1 : 0;
  });
}
