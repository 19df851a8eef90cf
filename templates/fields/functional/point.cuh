// A sum of functionals at one point of a mesh. The GPU and the CPU run this source.
#pragma once

#include "fields/functional/energies.cuh"

namespace smmforge::kernel::functional {

// A kernel is compiled for a set of these bits.
enum Term {
  kPade = 1,
  kPbeExchange = 2,
  kPbeCorrelation = 4,
  kBecke88 = 8,
  kLyp = 16,
  kAllTerms = 31
};

// A term with a weight of 0 is left out.
struct Functional {
  double pade = 0;
  double pbe_exchange = 0;
  double pbe_correlation = 0;
  double becke88 = 0;
  double lyp = 0;
  double kappa = 0.804;  // These three are PBE's.
  double beta = 0.066725;
  double mu = 0.066725 * kPi * kPi / 3;
  double density_cutoff = 1e-10;
  double gradient_cutoff = 1e-10;
};

// The energy, then the virial's xx, xy, xz, yy, yz and zz.
inline constexpr int kSums = 7;

struct Arguments {
  Functional functional;
  Index points;
  const double* densities[2];  // The second of each of these three is null without spin.
  // The gradients are replaced by the vectors whose divergence the potential lacks.
  double* gradients[2][3];
  double* potentials[2];  // They get the derivatives by the densities.
  double* sums;           // [part][kSums], with no volume element
  int parts;
};

template <int Terms, class X>
SMMFORGE_INLINE X energy_of(const Functional& f, const Density<X>& n, bool has_spin) {
  const auto has = [](int term, double weight) { return (Terms & term) != 0 && weight != 0; };
  X energy{};
  if (has(kPade, f.pade) && n.up.value + n.down.value > f.density_cutoff) energy = f.pade * pade(n);
  if (has(kBecke88, f.becke88)) {
    if (n.up.value > f.density_cutoff / 2)
      energy = energy + f.becke88 * becke88(n.up, n.gradient_up);
    if (n.down.value > f.density_cutoff / 2)
      energy = energy + f.becke88 * becke88(n.down, n.gradient_down);
  }
  Density<X> raised = n;
  raised.up = at_least(n.up, 0);
  raised.down = at_least(n.down, 0);
  if (!(raised.up.value + raised.down.value > f.density_cutoff)) return energy;
  if (has(kLyp, f.lyp)) energy = energy + f.lyp * lee_yang_parr(raised);
  const double least = has_spin ? 1e4 * 0x1p-52 : 0;
  raised.up = at_least(n.up, least);
  raised.down = at_least(n.down, least);
  if (has(kPbeExchange, f.pbe_exchange)) {
    energy = energy + f.pbe_exchange * (pbe_exchange(raised.up, n.gradient_up, f.kappa, f.mu) +
                                        pbe_exchange(raised.down, n.gradient_down, f.kappa, f.mu));
  }
  if (has(kPbeCorrelation, f.pbe_correlation))
    energy = energy + f.pbe_correlation * pbe_correlation(raised, f.beta);
  return energy;
}

template <int Terms, int Spins>
SMMFORGE_INLINE void evaluate_point(const Arguments& args, Index point, double (&sums)[kSums]) {
  // The variables are the densities, and then the lengths of these: each spin's, and the total.
  constexpr int kGradients = 2 * Spins - 1;
  using X = Dual<Spins + kGradients>;
  const bool has_gradients = Terms != kPade && args.gradients[0][0] != nullptr;
  double gradient[kGradients][3] = {};
  SMMFORGE_UNROLL
  for (int i = 0; i < 3 * Spins; ++i) {
    if (has_gradients) gradient[i / 3][i % 3] = args.gradients[i / 3][i % 3][point];
    if constexpr (Spins == 2) gradient[2][i % 3] += gradient[i / 3][i % 3];
  }
  X length[kGradients];
  SMMFORGE_UNROLL
  for (int i = 0; i < kGradients; ++i) {
    const double* const u = gradient[i];
    length[i] =
        X::variable(SMMFORGE_MATH(sqrt)(u[0] * u[0] + u[1] * u[1] + u[2] * u[2]), Spins + i);
  }
  constexpr double kShare = Spins == 2 ? 1 : 0.5;
  const Density<X> density{kShare * X::variable(args.densities[0][point], 0),
                           kShare * X::variable(args.densities[Spins - 1][point], Spins - 1),
                           kShare * length[0], kShare * length[Spins - 1], length[kGradients - 1]};
  const X energy = energy_of<Terms>(args.functional, density, Spins == 2);

  sums[0] += energy.value;
  SMMFORGE_UNROLL
  for (int spin = 0; spin < Spins; ++spin) args.potentials[spin][point] = energy.slope[spin];
  if (!has_gradients) return;
  double flux[kGradients][3];
  SMMFORGE_UNROLL
  for (int i = 0; i < kGradients; ++i) {
    const double weight =
        energy.slope[Spins + i] / larger(length[i].value, args.functional.gradient_cutoff);
    int sum = 1;
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c) {
      flux[i][c] = weight * gradient[i][c];
      SMMFORGE_UNROLL
      for (int e = c; e < 3; ++e) sums[sum++] -= flux[i][c] * gradient[i][e];
    }
  }
  SMMFORGE_UNROLL
  for (int i = 0; i < 3 * Spins; ++i)
    args.gradients[i / 3][i % 3][point] =
        flux[i / 3][i % 3] + (Spins == 2 ? flux[kGradients - 1][i % 3] : 0);
}

}  // namespace smmforge::kernel::functional
