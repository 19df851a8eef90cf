// This algebra spreads matrices over a grid of ranks, each with a device. A rank's part
// is a Matrix with the whole one's block sizes and only the blocks that it owns. Block rows are
// dealt out to the grid's rows, and block columns to its columns, by their sizes alone, so the
// parts of two matrices of one shape always match. Every function is collective.
#pragma once

#include "runtime/distributed/blocks.hpp"
#include "runtime/solvers/algebra.hpp"

namespace smmforge::distributed {

class DistributedAlgebra final : public solvers::Algebra {
 public:
  static constexpr double kPanelWords = 1 << 25;

  // A product holds about `panel_words` of each operand at a time, beyond its own parts. A
  // frugal one also keeps that to a quarter of a large part, at the price of more messages.
  DistributedAlgebra(const Ranks& ranks, ThreadPool& threads, double panel_words = kPanelWords,
                     bool is_frugal = false);

  // Makes this rank's part from blocks that may start on any rank.
  Matrix own_part(const Queue& queue, const Shape& shape, const Blocks& blocks) const;

  Matrix multiply(const ops::Operand& a, const ops::Operand& b, const ops::ProductOptions& options,
                  ops::ProductReport* report) const override;
  Matrix sum(const std::vector<ops::Term>& terms, const ops::SumOptions& options) const override;
  Matrix identity(const Matrix& like, Symmetry symmetry, double factor) const override;
  bool holds_whole_matrices() const override { return false; }
  ops::Number complex_trace(const Matrix& matrix) const override;
  ops::Number complex_dot(const Matrix& x, const Matrix& y) const override;
  double norm(const Matrix& matrix, ops::Norm kind) const override;
  std::vector<double> apply(const Matrix& m, std::span<const double> x) const override;
  ops::Bounds lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps) const override;

  // The sum of the magnitudes in each row.
  std::vector<double> whole_row_sums(const Matrix& matrix) const;

  // Replaces an array in the back end's memory with its sum over the ranks.
  void add_up(const Queue& queue, Type type, void* values, int64_t count) const;

  // Says which rank owns a block. It is not collective, and lasts no longer than the shape.
  std::function<int(const Block&)> owners(const Shape& shape) const;

 private:
  // The part that each block goes to. The parts' sizes add up to about the same.
  static std::vector<int> dealt(const std::vector<int>& sizes, int parts);

  // This rank's blocks of the operand, with mirrors and transposes made real.
  static Matrix general_form(const ops::Operand& operand);

  int owner(int grid_row, int grid_col) const { return grid_row * grid_cols_ + grid_col; }
  double total(double own) const;
  ops::Number total(ops::Number own, Type type) const;
  double largest(double own) const;

  const Ranks& ranks_;
  ThreadPool& threads_;
  double panel_words_;
  bool is_frugal_;
  int grid_rows_ = 1;
  int grid_cols_ = 1;
};

}  // namespace smmforge::distributed
