#include "runtime/solvers/diagonalisation.hpp"

#include <cfloat>

#include "runtime/ops/dense/algebra.hpp"
#include "runtime/ops/matrix/elements.hpp"

namespace smmforge::solvers {
namespace {

ops::DenseMatrix spread_out(const Matrix& m) {
  const Type type = ops::in_doubles(m.type());
  ops::DenseMatrix dense(m.queue(), type, m.rows(), m.cols());
  ops::to_dense(ops::converted(m, type), {dense.data(), 1, dense.stride()});
  return dense;
}

// V diag(values) V*, in the blocks and the type of `like`. It uses the first columns of V.
Matrix from_eigenvectors(const ops::DenseMatrix& vectors, std::span<const double> values,
                         const Matrix& like, Symmetry storage) {
  const ops::DenseMatrix dense =
      ops::from_spectrum(vectors.first_columns(std::ssize(values)), values);
  ops::make_hermitian(dense, Triangle::kUpper);
  const Matrix blocks = ops::from_dense(like.queue(), dense.type(), storage, like.row_sizes(),
                                        like.col_sizes(), {dense.data(), 1, dense.stride()});
  return ops::converted(blocks, like.type());
}

// The solutions of H c = e S c.
struct Solutions {
  ops::DenseMatrix vectors;
  std::vector<double> energies;
  double greatest = 1;  // of the inverse of S
  double condition = 1;
};

// With S = L L*, they are L^-* times the eigenvectors of L^-1 H L^-*.
Solutions by_cholesky(Control& it, const Matrix& h, const Scaled& s) {
  const ops::DenseMatrix factor = spread_out(s.matrix);
  try {
    ops::cholesky(factor, Triangle::kLower);
  } catch (const Failure& failure) {
    if (failure.code() != Code::kInvalidArgument) throw;
    it.definite_spectrum(s);
    it.refuse_condition(HUGE_VAL, HUGE_VAL);
  }
  const ops::Triangular inverse{factor, Triangle::kLower, true};
  const ops::Triangular inverse_adjoint{ops::adjoint(factor), Triangle::kLower, true};
  Solutions found{spread_out(h)};
  ops::apply(Side::kLeft, inverse, found.vectors);
  ops::apply(Side::kRight, inverse_adjoint, found.vectors);
  found.energies = ops::diagonalise(found.vectors, Triangle::kLower);
  ops::apply(Side::kLeft, inverse_adjoint, found.vectors);
  // The inverse of S is the sum over all solutions.
  const std::vector<double> ones(h.rows(), 1);
  found.greatest =
      it.greatest_eigenvalue(from_eigenvectors(found.vectors, ones, h, self_adjoint_storage(h)));
  it.report().condition = found.condition = found.greatest * it.greatest_eigenvalue(s.matrix);
  if (!it.resolves(found.condition)) it.refuse_condition(found.condition, HUGE_VAL);
  return found;
}

// They are Z* times the eigenvectors of Z H Z*.
Solutions in_basis(Control& it, const Matrix& h, const Basis& basis) {
  Matrix k = transformed(it, basis, h);
  // The dropped functions are moved above all states, and then left out.
  if (basis.dropped) k = it.sum({{1, k}, {2 * it.radius(k) + 1, basis.dropped->projector}});
  const ops::DenseMatrix vectors = spread_out(k);
  std::vector<double> energies = ops::diagonalise(vectors, Triangle::kLower);
  if (basis.dropped) energies.resize(h.rows() - basis.dropped->count);
  return {ops::dense_product(ops::adjoint(spread_out(basis.z)), vectors), energies, basis.greatest,
          basis.condition};
}

Solutions solutions_of(Control& it, Channel& channel) {
  const Matrix& h = channel.h.matrix;
  if (channel.basis) {
    if (!has_usable_basis(it, channel)) refuse_basis(it, *channel.basis);
    return in_basis(it, h, *channel.basis);
  }
  if (channel.s) return by_cholesky(it, h, *channel.s);
  Solutions found{spread_out(h)};
  found.energies = ops::diagonalise(found.vectors, Triangle::kLower);
  return found;
}

// The occupations of the lowest states, as far as they matter.
std::vector<double> occupations_of(const std::vector<double>& energies, double level,
                                   double temperature) {
  constexpr double kNoDigit = 1e-25;
  std::vector<double> occupations;
  for (const double energy : energies) {
    const double occupation = occupation_at(energy, level, temperature);
    if (occupation < kNoDigit) break;
    occupations.push_back(occupation);
  }
  return occupations;
}

}  // namespace

bool can_diagonalise(const Matrix& m, const Options& options) {
  return options.algebra->holds_whole_matrices() && m.rows() <= kMostRowsToDiagonalise &&
         m.queue().backend().lapack().open(m.queue().stream);
}

// cuSOLVER on an H100 takes about 1e-12 n^3 seconds, in which our products do 20 n^3 flops. LAPACK
// has about the same ratio to the CPU's products.
double cost_of_diagonalising(const Matrix& m) {
  return 10 * multiply_add_flops(m.type()) * std::pow(static_cast<double>(m.rows()), 3);
}

Filled by_diagonalisation(Control& it, std::vector<Channel>& channels, const Filling& filling,
                          bool energy_weighted) {
  const double filter = it.filter_for(1);
  const FinerFilter none(it, 0);
  Filled filled;
  std::vector<Solutions> all;
  std::vector<State> states;
  double condition = 1;
  double residual = 0;
  double extent = 0;  // the largest magnitude of an energy
  for (Channel& channel : channels) {
    const Solutions& found = all.emplace_back(solutions_of(it, channel));
    for (const double energy : found.energies) states.push_back({energy, channel.weight});
    filled.greatest = std::max(filled.greatest, found.greatest);
    condition = std::max(condition, found.condition);
    extent = std::max({extent, -found.energies.front(), found.energies.back()});
    if (channel.basis) residual = std::max(residual, channel.basis->residual);
    it.count_round(0);
  }
  it.report().condition = condition;
  const auto [lowest, highest] = std::ranges::minmax(states, {}, &State::energy);
  filled.occupation = occupy(std::move(states), filling);
  const double softness = filled.occupation.softness;
  if (!(softness > 0)) refuse_filling(it, filling, 0, HUGE_VAL);
  const double energy = std::min(std::abs(filled.occupation.level), extent);
  filled.sensitivity = std::max(energy, 1.0) / softness;

  // The eigensolver has doubles, but H and S have only the digits of their own type.
  double error = it.precision() + residual + (DBL_EPSILON * extent + residual * energy) / softness;
  const double closing = it.precision() * filled.greatest * filled.sensitivity;
  if (closing > 0.1) error = std::max(error, closing);
  double left_out = 0;
  for (size_t i = 0; i < channels.size(); ++i) {
    const Solutions found = std::move(all[i]);
    const Matrix& h = channels[i].h.matrix;
    std::vector<double> values =
        occupations_of(found.energies, filled.occupation.level, filling.temperature);
    const auto sum_over_states = [&] {
      it.report().flops += multiply_add_flops(h.type()) * std::pow(h.rows(), 2) * values.size();
      return ops::filtered(from_eigenvectors(found.vectors, values, h, channels[i].storage),
                           filter);
    };
    const Matrix& p = filled.densities.emplace_back(sum_over_states());
    const double size = std::max(it.largest(p), 1.0);
    error = std::max(error, open_by_rounding(it, filled, size));
    left_out = std::max(left_out, filter / size);
    if (!energy_weighted) continue;
    for (size_t state = 0; state < values.size(); ++state) values[state] *= found.energies[state];
    filled.energy_weighted.push_back(sum_over_states());
  }
  if (!(error <= it.worst_error()))
    refuse_filling(it, filling, softness / std::max(highest.energy - lowest.energy, extent), error);
  it.report().error = std::max(error, left_out);
  return filled;
}

Matrix projector_by_diagonalising(const Matrix& m, double level) {
  const ops::DenseMatrix vectors = spread_out(m);
  const std::vector<double> values = ops::diagonalise(vectors, Triangle::kLower);
  return from_eigenvectors(vectors, occupations_of(values, level, 0), m, self_adjoint_storage(m));
}

}  // namespace smmforge::solvers
