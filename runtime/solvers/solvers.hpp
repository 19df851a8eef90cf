// Functions of square matrices, by iterations that only multiply and add; see docs/solvers.md. An
// unsuitable matrix (no gap, indefinite, not finite, too ill-conditioned for its type) is refused
// with Code::kInvalidArgument.
#pragma once

#include <functional>

#include "runtime/solvers/algebra.hpp"

namespace smmforge::solvers {

struct Report {
  const char* method = "";  // "inverse", "root", or the name of a Method
  int iterations = 0;
  // The residual of a round, and in the end the error of the result. Under CP2K's rules it is the
  // last round's residual, relative to the iterate.
  double error = 0;
  double flops = 0;
  double chemical_potential = 0;  // of a finished density matrix
  double condition = 0;           // of S, or of the matrix of a sign; 0 while it is not known
  double entropy = 0;             // these two are weighted sums over a density matrix's states
  double occupied = 0;
  int64_t dropped = 0;  // functions of the basis
};

// Estimates of the least and the greatest eigenvalue of a matrix.
struct Spectrum {
  double lower;
  double upper;
  double tolerance;  // how far either may be from the truth
};

struct Options {
  // The threshold is the accuracy that is wanted, and the coarsest filter of any product.
  ops::Filter filter = {};
  std::function<void(const Report&)> on_iteration = {};  // it may throw, to stop the solver

  // Follows CP2K to the letter, with its filter and its rules for stopping; see as_cp2k.hpp.
  bool as_cp2k = false;
  // If this is set, it replaces the library's own estimate of a spectrum.
  std::function<Spectrum(const Matrix&)> spectrum = {};
  // Under CP2K's rules this hears what CP2K logs of the last round: the iterate, and the trace of G
  // for TRS4, the residual's norm for TC2, or its largest element for the inverse.
  std::function<void(const Matrix& iterate, double measure)> on_last_round = {};
  const Algebra* algebra = &Algebra::local();
  // The eigenvectors of S whose eigenvalues are under this are dropped from the basis.
  double threshold = 0;
};

struct Solution {
  Matrix matrix;
  Report report;
};

// By Newton and Schulz, of order 2 or 3. The eigenvalues are real, and none is 0. The result is
// stored as `a` is.
Solution sign(const Matrix& a, const Options& options = {}, int order = 2);

// Only CP2K's rules have a use for the first two.
struct InverseOptions {
  double tolerance = 0;                    // for the elements of V S - I; 0 for the filter
  Symmetry products = Symmetry::kGeneral;  // a symmetry halves the work, and is less stable
  std::optional<Symmetry> result = {};     // by default that of s
};

// By Hotelling. Here and below, `s` is positive definite and equals its adjoint, however stored.
Solution inverse(const Matrix& s, const Options& options = {}, const InverseOptions& how = {});

struct RootOptions {
  int order = 3;                        // or 2
  bool lanczos = true;                  // or CP2K's rules scale by a norm
  bool symmetrize = true;               // without it CP2K's rules give general results
  std::optional<Symmetry> result = {};  // by default that of s
  // A result that is not wanted is of no use, and the report does not describe it.
  bool wants_root = true;
  bool wants_inverse_root = true;
};

struct Roots {
  Matrix root;
  Matrix inverse_root;
  Report report;
};

Roots square_roots(const Matrix& s, const Options& options = {}, const RootOptions& how = {});

// The values are those of smmforge_method.
enum class Method { kTrs4, kTc2, kSign, kExpansion, kDiagonalisation };

// One spin at one k-point. With neither S nor its inverse root, the basis is orthonormal. With
// both, the root is refined, and so may be that of a similar S.
struct DensityInput {
  Matrix h;
  std::optional<Matrix> s = {};
  std::optional<Matrix> inverse_root = {};
  double weight = 1;
  std::optional<Symmetry> storage = {};  // of the results; by default that of h
};

struct DensityProblem {
  std::vector<DensityInput> inputs;
  double occupied = 0;  // the weighted sum of trace(P S), unless the chemical potential is given
  std::optional<double> chemical_potential = {};
  double temperature = 0;             // kT, in the units of H
  std::optional<Method> method = {};  // by default the fastest
  bool energy_weighted = false;
};

struct Densities {
  std::vector<Matrix> densities = {};
  std::vector<Matrix> energy_weighted = {};  // if they were asked for
  Report report;
};

// The sums of f c c*, and of f e c c*, over the solutions of each H c = e S c. The occupations f
// are Fermi and Dirac's, with one chemical potential for all. CP2K's rules do not apply.
Densities density_matrices(const DensityProblem& problem, const Options& options = {});

// The P that projects on the `occupied` lowest solutions of H c = e S c, so that trace(P S) is
// `occupied`. It is stored as `h` is. The callback hears of the rounds of the root of S. The
// report counts their flops, but not the rounds.
Solution density_matrix(const Matrix& h, const std::optional<Matrix>& s, int64_t occupied,
                        Method method = Method::kTrs4, const Options& options = {});

// Energies that enclose the gap. CP2K's TC2 finds them, and is faster with those of a similar H.
struct Gap {
  double homo = 0;  // 0 if it is not known
  double lumo = 0;
  bool accelerates = false;
  double inner_homo = 0;  // TC2 also finds these two, which lie inside the gap.
  double inner_lumo = 0;
};

// The same from z = S^-1/2, which serves many an H.
Solution density_from_root(const Matrix& h, const std::optional<Matrix>& z, int64_t occupied,
                           Method method, Symmetry result, const Options& options,
                           Gap* gap = nullptr);

}  // namespace smmforge::solvers
