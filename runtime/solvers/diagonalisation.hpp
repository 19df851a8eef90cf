// Functions of a matrix from its eigenvectors, through the back end's dense libraries. The work is
// done in doubles, whatever the type is.
#pragma once

#include "runtime/solvers/channel.hpp"

namespace smmforge::solvers {

// LAPACK counts its workspace of 2 n^2 numbers in 32 bits.
inline constexpr int kMostRowsToDiagonalise = 32000;

// Whether the libraries are there, and the matrix is whole and not too large for them. The first
// call may take seconds.
bool can_diagonalise(const Matrix& m, const Options& options);

// The time that diagonalising would take, as the flops that our products do in that time.
double cost_of_diagonalising(const Matrix& m);

Filled by_diagonalisation(Control& it, std::vector<Channel>& channels, const Filling& filling,
                          bool energy_weighted);

// The projector on the eigenvectors of a self-adjoint matrix whose eigenvalues are under the level.
Matrix projector_by_diagonalising(const Matrix& m, double level);

}  // namespace smmforge::solvers
