// The ranks that share a caller's matrices, and what the library offers on those beyond the
// solvers' algebra. Each function does what its namesake in runtime/ops/matrix does for a whole
// matrix, and is collective. Vectors and results that are no matrices are whole on every rank.
#pragma once

#include "runtime/distributed/algebra.hpp"

namespace smmforge::distributed {

class Grid {
 public:
  Grid(std::unique_ptr<Ranks> ranks, int threads);

  const Ranks& ranks() const { return *ranks_; }

  // A single rank has whole matrices, and needs no messages.
  const solvers::Algebra& algebra() const;

  // Refuses, on all ranks, unless all give the same bytes. `what` says what those stand for.
  void require_same(std::string_view bytes, std::string_view what) const;

  // Makes this rank's part. Either each rank gives the whole matrix, or no two give the same block.
  Matrix distributed(const Matrix& given, bool is_whole) const;

  // Gives each block row's blocks to the rank that `owners` names, or all to all if it is empty.
  Matrix collected(const Matrix& part, std::span<const int> owners = {}) const;

  Matrix with_symmetry(const Matrix& part, Symmetry symmetry, const char* name) const;
  Matrix elementwise_product(const Matrix& x, const Matrix& y) const;
  Matrix scaled(const Matrix& part, std::span<const ops::Number> left,
                std::span<const ops::Number> right) const;
  std::optional<std::vector<ops::Number>> block_of(const Matrix& part, int64_t row,
                                                   int64_t col) const;
  std::vector<ops::Number> diagonal_of(const Matrix& part) const;
  void multiply_dense(ops::Number alpha, const ops::Operand& a, ops::Strided<const void> x,
                      ops::Number beta, ops::Strided<void> y, int64_t columns) const;
  ops::Bounds gershgorin_bounds(const Matrix& part) const;
  ops::Bounds checked_lanczos_bounds(const Matrix& part, double tolerance, int most_steps) const;

 private:
  void add_up(std::vector<ops::Number>& numbers) const;
  Matrix stored_as(const Matrix& part, Symmetry symmetry) const;
  void check_symmetry(const Matrix& part, Symmetry symmetry, const char* name, double slack) const;

  std::unique_ptr<Ranks> ranks_;
  mutable ThreadPool threads_;
  DistributedAlgebra algebra_;
};

}  // namespace smmforge::distributed
