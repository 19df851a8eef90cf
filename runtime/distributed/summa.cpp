// The product by SUMMA (van de Geijn and Watts, 1997). The inner dimension is cut into panels. For
// each, a rank gets A's blocks in its grid row and B's in its grid column, and adds their product
// to its part of C. The host sends the next panel while the device is still multiplying.
#include <algorithm>
#include <cmath>

#include "runtime/distributed/algebra.hpp"

namespace smmforge::distributed {
namespace {

// One operand's blocks on the host.
struct Factor {
  Shape shape;
  std::shared_ptr<const HeldBlocks> held;
  double length;

  Factor(const Matrix& general, ThreadPool& threads)
      : shape(Shape::of(general)),
        held(std::make_shared<HeldBlocks>(download(general, threads))),
        length(static_cast<double>(general.length() * words_in(general.type()))) {}
};

// DBCSR's filter shares its threshold among the blocks of a whole row.
std::vector<int> whole_row_counts(const Factor& a, const Ranks& ranks) {
  std::vector<double> counts(a.shape.row_sizes.size());
  for (const Block& block : a.held->blocks) ++counts[block.row];
  ranks.sum(counts);
  return {counts.begin(), counts.end()};
}

}  // namespace

Matrix DistributedAlgebra::multiply(const ops::Operand& a, const ops::Operand& b,
                                    const ops::ProductOptions& options,
                                    ops::ProductReport* report) const {
  const Factor left(general_form(a), threads_);
  const bool squares = a.matrix.pattern() == b.matrix.pattern() &&
                       a.matrix.values() == b.matrix.values() && a.transposed == b.transposed &&
                       a.conjugated == b.conjugated;
  const Factor right = squares ? left : Factor(general_form(b), threads_);
  const std::vector<int> grid_row = dealt(left.shape.row_sizes, grid_rows_);
  const std::vector<int> grid_col = dealt(right.shape.col_sizes, grid_cols_);
  const std::vector<int> row_counts = whole_row_counts(left, ranks_);

  const double of_left = total(left.length) / grid_rows_;
  const double received = std::max(of_left, total(right.length) / grid_cols_);
  const int64_t inner = std::ssize(left.shape.col_sizes);
  constexpr double kLargePart = 1 << 19;
  const int fewest = (is_frugal_ && received > kLargePart ? 4 : 2) * grid_rows_;
  const int64_t panels = std::clamp<int64_t>(
      std::max<int64_t>(fewest, std::llround(std::ceil(received / panel_words_))), 1,
      std::max<int64_t>(inner, 1));

  const auto shared = [&](const Factor& factor, const std::vector<Blocks>& groups,
                          const std::function<int(int)>& group_for) {
    HeldBlocks held = exchange(ranks_, factor.shape, groups, group_for, threads_);
    return upload(a.matrix.queue(), factor.shape, std::move(held.blocks), threads_);
  };

  ops::ProductOptions step = options;
  step.filter.row_counts = row_counts;
  double flops = 0;
  for (int64_t panel = 0; panel < panels; ++panel) {
    const auto holds = [&](int k) { return k * panels / inner == panel; };
    std::vector<Blocks> by_row(grid_rows_);
    std::vector<Blocks> by_col(grid_cols_);
    for (const Block& block : left.held->blocks) {
      if (holds(block.col)) by_row[grid_row[block.row]].push_back(block);
    }
    for (const Block& block : right.held->blocks) {
      if (holds(block.row)) by_col[grid_col[block.col]].push_back(block);
    }
    const Matrix a_panel = shared(left, by_row, [&](int rank) { return rank / grid_cols_; });
    const Matrix b_panel = shared(right, by_col, [&](int rank) { return rank % grid_cols_; });

    step.filter.drops = options.filter.drops && panel == panels - 1;
    ops::ProductReport done;
    step.c = ops::multiply(a_panel, b_panel, step, &done);
    step.beta = 1;
    flops += done.flops;
  }
  flops = total(flops);
  if (report != nullptr) *report = {.flops = flops, .planned = true};
  return *step.c;
}

}  // namespace smmforge::distributed
