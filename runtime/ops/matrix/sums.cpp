// Linear combinations, and the filter.
#include <algorithm>

#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/product/filter.hpp"

namespace smmforge::ops {
namespace {

// For a real type, Hermitian is symmetric.
bool are_alike(Symmetry x, Symmetry y, Type type) {
  const auto real = [](Symmetry s) { return s == Symmetry::kHermitian ? Symmetry::kSymmetric : s; };
  return is_complex(type) ? x == y : real(x) == real(y);
}

Matrix sum_of_few(std::span<const Term> terms, const Frame& frame, Number shift) {
  const Matrix& first = terms.front().operand.matrix;
  const Queue& queue = first.queue();
  std::vector<PatternView> views;
  for (const Term& term : terms) views.push_back(term.operand.view());
  if (shift != 0.0) views.push_back({diagonal_pattern(queue, frame.rows)});
  const SharedPattern pattern = united(queue, frame, views);
  elementwise::Combination functor{.count = 0, .shift_re = shift.real(), .shift_im = shift.imag()};
  std::vector<std::shared_ptr<const Lookup>> lookups;
  for (const auto& [factor, operand] : terms) {
    if (factor == 0.0) continue;
    lookups.push_back(look_up(queue, *pattern, operand.view()));
    functor.terms[functor.count++] = {
        {operand.matrix.values(), lookups.back()->offsets, operand.view().view()},
        factor.real(),
        factor.imag()};
  }
  return combined(queue, first.type(), pattern, functor);
}

}  // namespace

Symmetry kept_symmetry(const std::vector<Term>& terms, Number shift) {
  const Matrix& first = terms.front().operand.matrix;
  const Symmetry symmetry = first.symmetry();
  const auto keeps = [&](Number factor) {
    return symmetry != Symmetry::kHermitian || factor.imag() == 0;
  };
  const bool kept = keeps(shift) && (symmetry != Symmetry::kAntisymmetric || shift == 0.0) &&
                    std::ranges::all_of(terms, [&](const Term& term) {
                      return keeps(term.factor) &&
                             are_alike(term.operand.matrix.symmetry(), symmetry, first.type());
                    });
  return kept ? symmetry : Symmetry::kGeneral;
}

Matrix sum(const std::vector<Term>& terms, const SumOptions& options) {
  if (terms.empty()) refuse("a sum needs at least one term");
  check_threshold(options.filter);
  const Operand& first = terms.front().operand;
  const Frame frame{first.view().rows(), first.view().cols(),
                    options.symmetry.value_or(kept_symmetry(terms, options.shift))};
  check_frame(frame, "the sum");
  check_number(options.shift, first.matrix.type(), "the shift");
  if (options.shift != 0.0)
    check_same(*frame.rows, "block rows of a shifted matrix", *frame.cols, "block columns");
  for (const auto& [factor, operand] : terms) {
    check_alike(first.matrix, operand.matrix);
    check_number(factor, first.matrix.type(), "a factor");
    check_same(*frame.rows, "block rows of the first term", *operand.view().rows(),
               "block rows of another");
    check_same(*frame.cols, "block columns of the first term", *operand.view().cols(),
               "block columns of another");
  }
  std::vector<Term> some;
  for (const Term& term : terms) {
    if (some.size() == elementwise::kMostTerms) some = {{1, sum_of_few(some, frame, 0)}};
    some.push_back(term);
  }
  return filtered(sum_of_few(some, frame, options.shift), options.filter);
}

Matrix identity(const Matrix& like, Symmetry symmetry, Number factor) {
  check_number(factor, like.type(), "the factor");
  const Queue& queue = like.queue();
  const SharedPartition& side = like.pattern()->rows;
  const PatternView diagonal{diagonal_pattern(queue, side)};
  return combined(
      queue, like.type(), united(queue, {side, side, symmetry}, std::span(&diagonal, 1)),
      elementwise::Combination{.count = 0, .shift_re = factor.real(), .shift_im = factor.imag()});
}

Matrix filtered(const Matrix& matrix, double threshold) {
  check_threshold(threshold);
  if (threshold == 0) return matrix;
  const Selection kept(matrix.queue(), matrix.pattern(), matrix.block_norms(), threshold);
  if (kept.pattern == matrix.pattern()) return matrix;
  return combined(matrix.queue(), matrix.type(), kept.pattern,
                  {.terms = {{{matrix.values(), kept.offsets.as<Index>()}}}});
}

}  // namespace smmforge::ops
