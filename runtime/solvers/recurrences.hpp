// One round of each iteration, on matrices and on their eigenvalues. The library's solvers and
// CP2K's take the same rounds. They differ in how they start, filter and stop.
#pragma once

#include "runtime/solvers/iteration.hpp"

namespace smmforge::solvers {

// The sign by Newton and Schulz (Higham, Functions of Matrices, 2008, section 5.4): X <- X p(Y),
// where Y = I - X^2 and p(y) begins the series of (1 - y)^-1/2. X is stored as Y is.
Matrix sign_round(Iteration& it, const Matrix& x, Matrix y, int order);
double sign_round(double x, int order);

// The square root Y and its inverse Z by the coupled form of that iteration (section 6.7): Y <- Y T
// and Z <- T Z, where R = Z Y - I and T begins the series of (I + R)^-1/2. It is stable only if no
// symmetry is forced on the products.
void root_round(Iteration& it, Matrix& y, Matrix& z, Matrix r, int order);
Matrix root_factor(Iteration& it, const Matrix& r, int order);  // T

// A round of either leaves at most this of a residual with the norm r.
double newton_schulz_residual(double r, int order);

// The inverse by Hotelling (1943): V <- 2V - T V, where T = V S.
Matrix inverse_round(Iteration& it, const Matrix& v, const Matrix& t, Symmetry symmetry);

// Purification drives the eigenvalues of X to 0 and 1 while its trace goes to the number of
// occupied states. X starts as the Hamiltonian with its spectrum reversed into [0, 1].
struct EnergyScale {
  double lower;
  double upper;

  double to_x(double energy) const { return (upper - energy) / (upper - lower); }
  double to_energy(double x) const { return upper - (upper - lower) * x; }
  Matrix to_x(const Iteration& it, const Matrix& h) const {
    return it.sum({{-1 / (upper - lower), h}}, to_x(0));
  }
};

// Trace resetting of order 4 (Niklasson, Tymczak and Challacombe, 2003): X <- F + gamma G, with
// Q = X^2, F = Q (4X - 3Q) and G = Q (I - X)^2. That is monotonic only for gamma in [0, 6]. Below
// that range the round gives Q, and above it 2X - Q, which are the two polynomials of TC2.
inline constexpr double kMostGamma = 6;
inline constexpr double kMcWeeny = 3;  // the gamma of 3X^2 - 2X^3
Matrix purification_round(Iteration& it, Matrix x, const Matrix& q, double gamma);
// The same round for a gamma within that range, as Q + R (2X + (gamma - 3) R) with R = X - Q. Once
// R is small, the filter skips most of that product.
Matrix late_purification_round(Iteration& it, Matrix x, const Matrix& q, double gamma);
double purification_rounds(double x, std::span<const double> gammas);

// The gamma that adds `missing` to the trace of F.
double resetting_gamma(double missing, double trace_g);

}  // namespace smmforge::solvers
