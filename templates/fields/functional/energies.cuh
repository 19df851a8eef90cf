// Exchange and correlation energies per volume, in atomic units. X is a Dual, so each formula also
// gives its derivatives.
#pragma once

#include "fields/functional/dual.cuh"

namespace smmforge::kernel::functional {

inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kCubeRootOfTwo = 1.25992104989487316477;
inline constexpr double kFermiWaveNumber =
    3.09366772628013593097;                                     // (3 pi^2)^(1/3), at a density of 1
inline constexpr double kSeitzRadius = 0.62035049089940001667;  // (3 / (4 pi))^(1/3), likewise
inline constexpr double kSlater = -3 * kFermiWaveNumber / (4 * kPi);

// The two spins' densities, and the lengths of their gradients and of the total gradient.
template <class X>
struct Density {
  X up;
  X down;
  X gradient_up;
  X gradient_down;
  X gradient;
};

// It goes from 0 without polarisation to 1 with it all. The arguments are 1 + zeta and 1 - zeta.
template <class X>
SMMFORGE_INLINE X polarisation(X more, X less) {
  return 1 / (2 * kCubeRootOfTwo - 2) * (-2 + (to_four_thirds(more) + to_four_thirds(less)));
}

// Goedecker, Teter and Hutter, Phys. Rev. B 54, 1703 (1996), appendix.
template <class X>
SMMFORGE_INLINE X pade(const Density<X>& n) {
  const X total = n.up + n.down;
  const auto share = [&](X spin) { return at_most(at_least(2 * spin / total, 0), 2); };
  const X f = polarisation(share(n.up), share(n.down));
  const X rs = kSeitzRadius / cube_root(total);
  const X above = (0.4581652932831429 + 0.119086804055547 * f) +
                  rs * ((2.217058676663745 + 0.6157402568883345 * f) +
                        rs * ((0.7405551735357053 + 0.1574201515892867 * f) +
                              rs * (0.01968227878617998 + 0.003532336663397157 * f)));
  const X below = rs * (1 + rs * ((4.504130959426697 + 0.2673612973836267 * f) +
                                  rs * ((1.110667363742916 + 0.2052004607777787 * f) +
                                        rs * (0.02359291751427506 + 0.004200005045691381 * f))));
  return -1 * total * above / below;
}

// Perdew and Wang, Phys. Rev. B 45, 13244 (1992), equations 8 and 10 and table I. This is the
// correlation energy of the uniform gas for each electron.
template <class X>
SMMFORGE_INLINE X uniform_correlation(X rs, X more, X less) {
  const X root = square_root(rs);
  const auto fit = [&](double a, double alpha, double b1, double b2, double b3, double b4) {
    const X series = root * (b1 + root * (b2 + root * (b3 + b4 * root)));
    return -2 * a * (1 + alpha * rs) * log_of_one_plus(1 / (2 * a) / series);
  };
  const X unpolarised = fit(0.031091, 0.21370, 7.5957, 3.5876, 1.6382, 0.49294);
  const X polarised = fit(0.015545, 0.20548, 14.1189, 6.1977, 3.3662, 0.62517);
  const X stiffness = -1 * fit(0.016887, 0.11125, 10.357, 3.6231, 0.88026, 0.49671);
  constexpr double kCurvature = 4 / (9 * (kCubeRootOfTwo - 1));
  const X fourth = squared(squared(0.5 * (more - less)));
  return unpolarised + polarisation(more, less) * (1 / kCurvature * stiffness * (1 - fourth) +
                                                   (polarised - unpolarised) * fourth);
}

// Perdew, Burke and Ernzerhof, Phys. Rev. Lett. 77, 3865 (1996), equations 10 to 14, for one spin.
template <class X>
SMMFORGE_INLINE X pbe_exchange(X density, X gradient, double kappa, double mu) {
  const X scale = to_four_thirds(2 * density);
  const X s = 1 / kFermiWaveNumber * gradient / scale;
  return kSlater / 2 * scale * (1 + kappa - kappa / (1 + mu / kappa * squared(s)));
}

// The same paper, equations 3, 7 and 8. At large gradients its H cancels the uniform gas's energy,
// so the two are joined under one logarithm here.
template <class X>
SMMFORGE_INLINE X pbe_correlation(const Density<X>& n, double beta) {
  constexpr double kGamma = (1 - 0.69314718055994530942) / (kPi * kPi);
  const X total = n.up + n.down;
  const X root = cube_root(total);
  const X more = 2 * n.up / total;
  const X less = 2 * n.down / total;
  const X phi = 0.5 * (squared(cube_root(more)) + squared(cube_root(less)));
  const X scale = kGamma * phi * squared(phi);
  const X exponent = uniform_correlation(kSeitzRadius / root, more, less) / scale;
  const X t2 = kPi / (16 * kFermiWaveNumber) * squared(n.gradient / (phi * total)) / root;
  const X at2 = beta / kGamma * t2 / exponential_less_one(-1 * exponent);
  return total * scale * log_of_one_plus(exponential_less_one(exponent) / (1 + at2 * (1 + at2)));
}

// Becke, Phys. Rev. A 38, 3098 (1988), equation 8, for one spin and with Slater's exchange.
template <class X>
SMMFORGE_INLINE X becke88(X density, X gradient) {
  constexpr double kBeta = 0.0042;
  const X scale = to_four_thirds(density);
  const X x = gradient / scale;
  return scale *
         (kSlater * kCubeRootOfTwo - kBeta * squared(x) / (1 + 6 * kBeta * x * inverse_sinh(x)));
}

// Lee, Yang and Parr's energy as Miehlich, Savin, Stoll and Preuss give it in Chem. Phys. Lett.
// 157, 200 (1989), equation 2.
template <class X>
SMMFORGE_INLINE X lee_yang_parr(const Density<X>& n) {
  constexpr double kA = 0.04918;
  constexpr double kB = 0.132;
  constexpr double kC = 0.2533;
  constexpr double kD = 0.349;
  constexpr double kKinetic =
      8 * kCubeRootOfTwo * kCubeRootOfTwo * 0.3 * kFermiWaveNumber * kFermiWaveNumber;
  const X total = n.up + n.down;
  const X spacing = 1 / cube_root(total);
  const X damping = 1 / (1 + kD * spacing);
  const X omega = exponential(-kC * spacing) * damping * squared(spacing / total) / total;
  const X delta = spacing * (kC + kD * damping);
  const X up2 = squared(n.gradient_up);
  const X down2 = squared(n.gradient_down);
  const X total2 = squared(n.gradient);
  const X paired = kKinetic * (squared(to_four_thirds(n.up)) + squared(to_four_thirds(n.down))) +
                   (47.0 / 18 - 7.0 / 18 * delta) * total2 -
                   (2.5 - 1.0 / 18 * delta) * (up2 + down2) -
                   1.0 / 9 * (-11 + delta) * (n.up * up2 + n.down * down2) / total;
  const X rest = 2.0 / 3 * squared(total) * (up2 + down2 - total2) - squared(n.up) * down2 -
                 squared(n.down) * up2;
  return -4 * kA * damping * n.up * n.down / total -
         kA * kB * omega * (n.up * n.down * paired + rest);
}

}  // namespace smmforge::kernel::functional
