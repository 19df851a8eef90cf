// The functionals against their papers' own forms, which are evaluated with 50 digits and
// differentiated numerically.
#include <boost/multiprecision/cpp_bin_float.hpp>

#include "generator/fields/family.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {
namespace {

using Precise = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<50>,
                                              boost::multiprecision::et_off>;

// The spins' densities, and the lengths of their gradients and of the total gradient.
using DensityPoint = std::array<Precise, 5>;

Precise precise_pi() { return boost::math::constants::pi<Precise>(); }
Precise third_powers(const Precise& x, int thirds) { return pow(boost::math::cbrt(x), thirds); }
Precise seitz_radius(const Precise& n) { return third_powers(3 / (4 * precise_pi() * n), 1); }
Precise fermi_number(const Precise& n) {
  return third_powers(3 * precise_pi() * precise_pi() * n, 1);
}

Precise spin_function(const Precise& zeta) {
  return (third_powers(1 + zeta, 4) + third_powers(1 - zeta, 4) - 2) / (third_powers(2, 4) - 2);
}

Precise papers_pade(const DensityPoint& p) {
  constexpr std::array kA{0.4581652932831429, 2.217058676663745, 0.7405551735357053,
                          0.01968227878617998};
  constexpr std::array kDeltaA{0.119086804055547, 0.6157402568883345, 0.1574201515892867,
                               0.003532336663397157};
  constexpr std::array kB{1.0, 4.504130959426697, 1.110667363742916, 0.02359291751427506};
  constexpr std::array kDeltaB{0.0, 0.2673612973836267, 0.2052004607777787, 0.004200005045691381};
  const Precise n = p[0] + p[1];
  const Precise f = spin_function((p[0] - p[1]) / n);
  const Precise rs = seitz_radius(n);
  Precise numerator = 0;
  Precise denominator = 0;
  for (int i = 0; i < 4; ++i) {
    numerator += (kA.at(i) + f * kDeltaA.at(i)) * pow(rs, i);
    denominator += (kB.at(i) + f * kDeltaB.at(i)) * pow(rs, i + 1);
  }
  return -n * numerator / denominator;
}

Precise papers_pbe_exchange(const fields::Functional& f, const Precise& n,
                            const Precise& gradient) {
  const Precise k = fermi_number(n);
  const Precise s = gradient / (2 * k * n);
  return -3 * k / (4 * precise_pi()) * n *
         (Precise(1) + f.kappa - f.kappa / (1 + f.mu * s * s / f.kappa));
}

Precise papers_pbe_correlation(const fields::Functional& f, const DensityPoint& p) {
  const Precise n = p[0] + p[1];
  const Precise zeta = (p[0] - p[1]) / n;
  const Precise rs = seitz_radius(n);
  const Precise root = sqrt(rs);
  const auto g = [&](double a, double alpha, const std::array<double, 4>& b) {
    const Precise series = b[0] * root + b[1] * rs + b[2] * rs * root + b[3] * rs * rs;
    return -2 * a * (1 + alpha * rs) * log(1 + 1 / (2 * a * series));
  };
  const Precise para = g(0.031091, 0.21370, {7.5957, 3.5876, 1.6382, 0.49294});
  const Precise ferro = g(0.015545, 0.20548, {14.1189, 6.1977, 3.3662, 0.62517});
  const Precise stiffness = -g(0.016887, 0.11125, {10.357, 3.6231, 0.88026, 0.49671});
  const Precise spin = spin_function(zeta);
  const Precise uniform = para +
                          stiffness * spin * 9 * (third_powers(2, 4) - 2) / 8 * (1 - pow(zeta, 4)) +
                          (ferro - para) * spin * pow(zeta, 4);
  const Precise gamma = (1 - boost::math::constants::ln_two<Precise>()) / pow(precise_pi(), 2);
  const Precise phi = (third_powers(1 + zeta, 2) + third_powers(1 - zeta, 2)) / 2;
  const Precise t = p[4] / (2 * phi * sqrt(4 * fermi_number(n) / precise_pi()) * n);
  const Precise a = f.beta / gamma / (exp(-uniform / (gamma * pow(phi, 3))) - 1);
  const Precise ratio = (1 + a * t * t) / (1 + a * t * t + a * a * pow(t, 4));
  return n * (uniform + gamma * pow(phi, 3) * log(1 + f.beta / gamma * t * t * ratio));
}

Precise papers_becke(const Precise& n, const Precise& gradient) {
  const Precise x = gradient / third_powers(n, 4);
  return -third_powers(n, 4) *
         (1.5 * third_powers(3 / (4 * precise_pi()), 1) +
          0.0042 * x * x / (1 + Precise(6) * 0.0042 * x * log(x + sqrt(1 + x * x))));
}

// This is the form of Johnson, Gill and Pople, J. Chem. Phys. 98, 5612 (1993), which is linear in
// the scalar products of the gradients.
Precise papers_lyp(const DensityPoint& p) {
  const Precise a = 0.04918;
  const Precise b = 0.132;
  const Precise c = 0.2533;
  const Precise d = 0.349;
  const Precise n = p[0] + p[1];
  const Precise r = 1 / third_powers(n, 1);
  const Precise omega = exp(-c * r) / (1 + d * r) * pow(r, 11);
  const Precise delta = c * r + d * r / (1 + d * r);
  const auto same = [&](const Precise& own, const Precise& other) {
    return own * other / 9 * (1 - 3 * delta - (delta - 11) * own / n) - other * other;
  };
  const Precise opposite = p[0] * p[1] / 9 * (47 - 7 * delta) - 4 * n * n / 3;
  const Precise kinetic = third_powers(2, 11) * 3 / 10 * pow(fermi_number(1), 2) *
                          (third_powers(p[0], 8) + third_powers(p[1], 8));
  const Precise mixed = (p[4] * p[4] - p[2] * p[2] - p[3] * p[3]) / 2;
  return -4 * a / (1 + d * r) * p[0] * p[1] / n -
         a * b * omega *
             (p[0] * p[1] * kinetic + same(p[0], p[1]) * p[2] * p[2] + opposite * mixed +
              same(p[1], p[0]) * p[3] * p[3]);
}

Precise papers_energy(const fields::Functional& f, const DensityPoint& p) {
  if (f.pade != 0) return papers_pade(p);
  if (f.pbe_correlation != 0) return papers_pbe_correlation(f, p);
  if (f.lyp != 0) return papers_lyp(p);
  if (f.becke88 != 0) return papers_becke(p[0], p[2]) + papers_becke(p[1], p[3]);
  return (papers_pbe_exchange(f, 2 * p[0], 2 * p[2]) + papers_pbe_exchange(f, 2 * p[1], 2 * p[3])) /
         2;
}

class ConformanceFunctionals : public OnDevice {
 protected:
  // The spins' densities, and then x and y of each spin's gradient. The kernel turns those into the
  // derivatives of the energy by them.
  using Inputs = std::array<double, 6>;

  // Returns those derivatives, and then the energy.
  std::vector<double> evaluate(const ops::Context& context, const fields::Functional& functional,
                               int spins, const Inputs& in) {
    const DeviceVector<double> data(
        *device, {in[0], in[1], in[2], in[3], in[4], in[5], 0, 0, 0, 0, 0, 0, 0, 0, 0});
    double* const at = data.get();
    context.run(fields::functional_problem(functional, spins),
                {functional,
                 1,
                 {at, at + 1},
                 {{at + 2, at + 3, at + 13}, {at + 4, at + 5, at + 14}},
                 {at, at + 1},
                 at + 6,
                 1},
                nullptr);
    return data.read();
  }

  void expect_papers(const fields::Functional& functional) {
    const ops::Context context(settings);
    int point = 0;
    for (const double density : {2.5e-10, 3e-8, 1e-5, 0.002, 0.3, 70.0, 1e4}) {
      const int spins = 1 + point % 2;
      // Reduced gradients go from the uniform gas to the tail of an atom.
      const double gradient =
          std::pow(density, 4.0 / 3) * std::array{2e3, 3.0, 0.01, 40.0}.at(point / 2);
      const double share = std::array{0.21, 0.7, 1e-3}.at(point++ / 2 % 3);
      const Inputs in{density,        share * density,        gradient,
                      0.3 * gradient, 0.8 * share * gradient, -0.4 * share * gradient};
      for (const int count : {spins, 3 - spins}) expect_papers_at(context, functional, count, in);
    }
  }

  void expect_papers_at(const ops::Context& context, const fields::Functional& functional,
                        int spins, const Inputs& in) {
    const auto energy = [&](int changed, const Precise& factor) {
      std::array<Precise, 6> v;
      for (int i = 0; i < 6; ++i) v.at(i) = in.at(i) * (i == changed ? factor : 1);
      if (spins == 1) v = {v[0] / 2, v[0] / 2, v[2] / 2, v[3] / 2, v[2] / 2, v[3] / 2};
      const auto length = [](const Precise& x, const Precise& y) { return sqrt(x * x + y * y); };
      return papers_energy(functional, {v[0], v[1], length(v[2], v[3]), length(v[4], v[5]),
                                        length(v[2] + v[4], v[3] + v[5])});
    };
    SCOPED_TRACE(testing::PrintToString(in) + " with spins " + std::to_string(spins));
    fields::Functional uncut = functional;
    uncut.gradient_cutoff = 1e-300;
    const std::vector<double> found = evaluate(context, uncut, spins, in);
    const Precise exact = energy(-1, 1);
    EXPECT_NEAR(found[6] / static_cast<double>(exact), 1, 1e-12);
    for (const int i : spins == 1 ? std::vector{0, 2} : std::vector{0, 1, 2, 5}) {
      const Precise step = 1e-16;
      const auto slope = static_cast<double>((energy(i, 1 + step) - exact) / (step * in.at(i)));
      if (i >= 2 && !fields::needs_gradients(functional)) continue;
      // The differences cannot resolve a derivative that changes the energy by less than this.
      const double resolution = 1e-30 * std::abs(static_cast<double>(exact) / in.at(i));
      EXPECT_NEAR(found[i], slope, 1e-12 * std::abs(slope) + resolution) << "by input " << i;
    }
  }
};

TEST_F(ConformanceFunctionals, PadeIsThePapers) { expect_papers({.pade = 1}); }
TEST_F(ConformanceFunctionals, BeckesExchangeIsThePapers) {
  expect_papers({.becke88 = 1, .density_cutoff = 1e-14});
}
TEST_F(ConformanceFunctionals, LypIsThePapers) { expect_papers({.lyp = 1}); }

TEST_F(ConformanceFunctionals, PbeExchangeAndItsVariantsAreThePapers) {
  expect_papers({.pbe_exchange = 1});
  expect_papers({.pbe_exchange = 1, .kappa = 1.245, .mu = 10.0 / 81});
}

TEST_F(ConformanceFunctionals, PbeCorrelationAndItsVariantAreThePapers) {
  expect_papers({.pbe_correlation = 1});
  expect_papers({.pbe_correlation = 1, .beta = 0.046});
}

TEST_F(ConformanceFunctionals, NothingIsLeftUnderTheCutoffAndANegativeSpinStaysFinite) {
  const ops::Context context(settings);
  const fields::Functional all{1, 1, 1, 1, 1};
  EXPECT_THAT(evaluate(context, all, 2, {4e-11, 4e-11, 1e-9, 0, 0, 1e-9}), testing::Each(0));
  EXPECT_THAT(evaluate(context, all, 2, {-1e-3, 0, 0, 0, 0, 0}), testing::Each(0));
  for (const double value : evaluate(context, all, 2, {1e-3, -1e-6, 0, 0, 1e-4, 0}))
    EXPECT_TRUE(std::isfinite(value));
}

}  // namespace
}  // namespace smmforge::test
