// The way in to the density matrices: checking a problem, scaling it and choosing its method.
#include <algorithm>

#include "runtime/ops/matrix/scaling.hpp"
#include "runtime/ops/validate.hpp"
#include "runtime/solvers/as_cp2k.hpp"
#include "runtime/solvers/diagonalisation.hpp"

namespace smmforge::solvers {
namespace {

void check_beside_h(const Matrix& h, const std::optional<Matrix>& other, const char* name) {
  if (other && (other->row_sizes() != h.row_sizes() || other->col_sizes() != h.col_sizes() ||
                other->type() != h.type())) {
    refuse("H and {} must have the same type and block sizes", name);
  }
}

void check_count(const Filling& filling, double states) {
  if (filling.level || filling.is_met_by(states)) return;
  if (!(filling.occupied >= 0 && filling.occupied <= states))
    refuse("occupied is {}, but must be from 0 to {}", filling.occupied, states);
}

void check_method(const DensityProblem& problem) {
  if (!problem.method || problem.method == Method::kDiagonalisation) return;
  const char* name = name_of_method(*problem.method);
  if (problem.method == Method::kExpansion) {
    if (problem.temperature == 0) refuse("the method {} needs a temperature above 0", name);
  } else if (problem.temperature > 0) {
    refuse("the method {} needs a temperature of 0; leave the method to the library", name);
  } else if (problem.chemical_potential && problem.method != Method::kSign) {
    refuse("the method {} needs a count of states, and cannot take a chemical_potential", name);
  }
}

void check_problem(const DensityProblem& problem) {
  if (problem.inputs.empty()) refuse("a density matrix needs at least one Hamiltonian");
  if (!(problem.temperature >= 0) || std::isinf(problem.temperature))
    refuse("temperature is {}, but must be finite and not negative", problem.temperature);
  if (!std::isfinite(problem.chemical_potential.value_or(0)))
    refuse("chemical_potential is {}, but must be finite", problem.chemical_potential.value_or(0));
  check_method(problem);
  const DensityInput& first = problem.inputs.front();
  double states = 0;
  for (const DensityInput& input : problem.inputs) {
    if (!(input.weight > 0) || std::isinf(input.weight)) {
      refuse("weight {} is {}, but weights must be finite and above 0", &input - &first,
             input.weight);
    }
    if (is_double(input.h.type()) != is_double(first.h.type()))
      refuse("one H is {} and another is {}", name_of(first.h.type()), name_of(input.h.type()));
    check_beside_h(input.h, input.s, "S");
    check_beside_h(input.h, input.inverse_root, "inverse_sqrt");
    states += input.weight * static_cast<double>(input.h.rows());
  }
  const Filling filling{problem.occupied, problem.chemical_potential};
  check_count(filling, states);
  const auto weighs_the_same = [&](const DensityInput& input) {
    return input.weight == first.weight;
  };
  if (!filling.level && problem.temperature == 0 &&
      std::ranges::all_of(problem.inputs, weighs_the_same) &&
      !filling.is_met_by(first.weight * std::round(problem.occupied / first.weight))) {
    refuse("occupied is {}, but must be a whole number of states unless there is a temperature",
           problem.occupied);
  }
}

// An iteration has cost as much as diagonalising would have.
struct OverBudget {};

class DensitySolver {
 public:
  DensitySolver(const DensityProblem& problem, const Options& options)
      : problem_(problem),
        callers_(options),
        options_(options),
        it_(name_of_method(problem.method.value_or(iterative_method())), problem.inputs.front().h,
            options_) {
    options_.on_iteration = [this](const Report& so_far) {
      if (callers_.on_iteration) callers_.on_iteration(so_far);
      if (so_far.flops > budget_ && is_diagonalisable()) throw OverBudget{};
    };
  }

  Densities solve() {
    for (const DensityInput& input : problem_.inputs) add_channel(input);
    it_.report().condition = 1;
    it_.report().chemical_potential = problem_.chemical_potential.value_or(0);
    if (channels_.empty()) return in_callers_units({});
    const Filled filled = fill(common_units());
    for (const Channel& channel : channels_) {
      it_.require_small_skew(channel.h, "H", filled.sensitivity);
      if (channel.s)
        it_.require_small_skew(*channel.s, "S", std::max(filled.greatest, filled.sensitivity));
    }
    return in_callers_units(filled);
  }

 private:
  Method iterative_method() const {
    if (problem_.temperature > 0) return Method::kExpansion;
    return problem_.chemical_potential ? Method::kSign : Method::kTrs4;
  }

  void make_basis(Channel& channel) {
    if (channel.basis || !channel.s) return;
    Control of_root("root", channel.s->matrix, options_);
    channel.basis = basis_for(of_root, *channel.s);
    it_.report().flops += of_root.report().flops;
  }

  void add_channel(const DensityInput& input) {
    const Control own(it_.report().method, input.h, options_);
    if (input.h.rows() == 0) return;
    Channel channel{own.scaled_self_adjoint(input.h, "H"),
                    {},
                    {},
                    input.weight,
                    input.storage.value_or(result_storage(input.h))};
    if (input.s) channel.s = Control("root", *input.s, options_).scaled_self_adjoint(*input.s, "S");
    if (input.inverse_root) {
      channel.basis = basis_from_root(it_, *input.inverse_root, channel.s);
    } else if (options_.threshold > 0) {
      make_basis(channel);
    }
    it_.report().dropped += channel.dropped();
    channels_.push_back(std::move(channel));
  }

  // Gives all channels one unit of energy, and returns the filling in it.
  Filling common_units() {
    const auto unit_of = [](const Channel& c) { return c.h.exponent - c.overlap_exponent(); };
    unit_ = unit_of(std::ranges::max(channels_, {}, unit_of));
    double states = 0;
    for (Channel& channel : channels_) {
      const int shift = unit_of(channel) - unit_;
      channel.h = {ops::times_power_of_two(channel.h.matrix, shift), channel.h.exponent - shift,
                   std::ldexp(channel.h.skew, shift)};
      states += channel.weight * static_cast<double>(channel.h.matrix.rows() - channel.dropped());
    }
    Filling filling{problem_.occupied, problem_.chemical_potential,
                    std::ldexp(problem_.temperature, -unit_)};
    constexpr double kFarthest = 1e100;
    if (filling.temperature > kFarthest)
      refuse("temperature is {}, which is too large for the units of H", problem_.temperature);
    if (problem_.temperature > 0)
      filling.temperature = std::max(filling.temperature, 1 / kFarthest);
    if (filling.level)
      filling.level = std::clamp(std::ldexp(*filling.level, -unit_), -DBL_MAX / 4, DBL_MAX / 4);
    check_count(filling, states);
    return filling;
  }

  bool is_diagonalisable() const {
    return std::ranges::all_of(channels_, [&](const Channel& channel) {
      return can_diagonalise(channel.h.matrix, options_);
    });
  }

  // In flops. P reaches further than H and S do, and much further with no filter. Each product
  // also has a fixed cost, of about a millisecond on a GPU.
  double cost_of_iterating(const Channel& channel) const {
    const Matrix& h = channel.h.matrix;
    const auto rows = static_cast<double>(h.rows());
    const double stored = static_cast<double>(ops::filtered(h, it_.wanted()).length());
    const double fill = std::min((it_.wanted() > 0 ? 8 : 60) * stored / (rows * rows), 1.0);
    const double product = multiply_add_flops(h.type()) / 2 * rows * std::pow(rows * fill, 2);
    const double fixed = h.queue().context->on_gpu() ? 2e10 : 1e6;
    return (problem_.temperature > 0 ? 80 : 40) * (product + fixed);
  }

  Filled fill(const Filling& filling) {
    if (problem_.method == Method::kDiagonalisation) {
      if (!options_.algebra->holds_whole_matrices())
        refuse("a matrix that is spread over several ranks cannot be diagonalised");
      for (const Channel& channel : channels_)
        within(channel.h.matrix.rows(), 0, kMostRowsToDiagonalise,
               "the side of an H to diagonalise");
      return diagonalised(filling);
    }
    if (problem_.method || !options_.algebra->holds_whole_matrices()) return iterated(filling);
    double dense = 0;
    double sparse = 0;
    for (const Channel& channel : channels_) {
      dense += cost_of_diagonalising(channel.h.matrix);
      sparse += cost_of_iterating(channel);
    }
    // How far P reaches shows only on the way. An iteration that turns out dearer is given up.
    if (sparse < dense || !is_diagonalisable()) {
      try {
        budget_ = it_.report().flops + dense;
        return iterated(filling);
      } catch (const OverBudget&) {
        it_.report().iterations = 0;
      }
    }
    budget_ = HUGE_VAL;
    try {
      return diagonalised(filling);
    } catch (const Failure& failure) {
      if (failure.code() != Code::kOutOfMemory) throw;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): iterating may still fit
    }
    return iterated(filling);
  }

  // Each starts with a control of its own, since the other may have changed the filter.
  template <class Way>
  Filled by(Method method, const Way& way) {
    Control it(name_of_method(method), problem_.inputs.front().h, options_);
    it.report() = it_.report();
    it.report().method = name_of_method(method);
    it.report().chemical_potential = 0;
    Filled filled = way(it);
    it_.report() = it.report();
    return filled;
  }

  Filled diagonalised(const Filling& filling) {
    return by(Method::kDiagonalisation, [&](Control& it) {
      return by_diagonalisation(it, channels_, filling, problem_.energy_weighted);
    });
  }

  Filled iterated(const Filling& filling) {
    for (Channel& channel : channels_) make_basis(channel);
    const Method method = problem_.method.value_or(iterative_method());
    return by(method, [&](Control& it) {
      return by_iteration(it, channels_, filling, method, problem_.energy_weighted);
    });
  }

  Densities in_callers_units(const Filled& filled) {
    Densities made{.report = it_.report()};
    made.report.chemical_potential =
        problem_.chemical_potential.value_or(std::ldexp(filled.occupation.level, unit_));
    made.report.entropy = filled.occupation.entropy;
    made.report.occupied = filled.occupation.count;
    size_t next = 0;
    for (const DensityInput& input : problem_.inputs) {
      const auto unscaled = [&](const std::vector<Matrix>& results, int exponent) {
        if (input.h.rows() == 0) return input.h;
        return it_.unscaled(results[next], exponent - channels_[next].overlap_exponent());
      };
      made.densities.push_back(unscaled(filled.densities, 0));
      if (problem_.energy_weighted)
        made.energy_weighted.push_back(unscaled(filled.energy_weighted, unit_));
      if (input.h.rows() > 0) ++next;
    }
    return made;
  }

  const DensityProblem& problem_;
  const Options& callers_;
  Options options_;
  Control it_;
  std::vector<Channel> channels_;
  int unit_ = 0;              // the caller's energies are ours times 2 to this power
  double budget_ = HUGE_VAL;  // in flops
};

Solution one_density(const DensityInput& input, int64_t occupied, Method method,
                     const Options& options) {
  const Densities found = density_matrices(
      {.inputs = {input}, .occupied = static_cast<double>(occupied), .method = method}, options);
  return {found.densities.front(), found.report};
}

}  // namespace

Densities density_matrices(const DensityProblem& problem, const Options& options) {
  check_problem(problem);
  return DensitySolver(problem, options).solve();
}

Solution density_from_root(const Matrix& h, const std::optional<Matrix>& z, int64_t occupied,
                           Method method, Symmetry result, const Options& options, Gap* gap) {
  if (!options.as_cp2k)
    return one_density({.h = h, .inverse_root = z, .storage = result}, occupied, method, options);
  check_problem({.inputs = {{h, z}}, .occupied = static_cast<double>(occupied)});
  Gap unknown;
  return as_cp2k::density_from_root(h, z, occupied, method, result, options,
                                    gap != nullptr ? *gap : unknown);
}

Solution density_matrix(const Matrix& h, const std::optional<Matrix>& s, int64_t occupied,
                        Method method, const Options& options) {
  if (!options.as_cp2k) return one_density({h, s}, occupied, method, options);
  check_problem({.inputs = {{h, s}}, .occupied = static_cast<double>(occupied)});
  const std::optional<Matrix> z = s ? square_roots(*s, options).inverse_root : s;
  return density_from_root(h, z, occupied, method, result_storage(h), options);
}

}  // namespace smmforge::solvers
