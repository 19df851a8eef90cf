// The families that put products of Gaussians on grids, and that integrate grids with them.
#pragma once

#include "gaussians/expansion/pair.cuh"
#include "gaussians/listing/functors.cuh"
#include "generator/cpu/functor_family.hpp"

namespace smmforge::gaussians {

using namespace kernel::gaussians;

enum class Operation { kCollocate, kIntegrate };
inline constexpr std::array<std::string_view, 2> kOperationNames{"collocate", "integrate"};

enum class Cell { kOrthorhombic, kSkewed };
inline constexpr std::array<std::string_view, 2> kCellNames{"orthorhombic", "skewed"};

// There is a family for each operation. Its problems are a kind of cell and the degree of the
// polynomials.
TypedProblem<Sweep> sweep_problem(Operation operation, Cell cell, int degree);

// This kernel serves every degree and every cell, and the tasks that are too sharp for the others.
TypedProblem<Sweep> direct_problem(Operation operation);

// This is the greatest angular momentum of nearly all bases. Its expansion also serves the lower
// ones, until theirs is compiled.
inline constexpr int kUsualL = 3;

// Collocation begins by expanding blocks into polynomials, and integration ends by contracting
// moments into blocks. `most_l` is the greatest angular momentum of the tasks.
TypedProblem<kernel::expansion::Arguments> expansion_problem(Operation operation, int most_l);

const FunctorFamilyOf<kernel::listing::Functors>& listing_family();

void sweep_on_cpu(Operation operation, const Sweep& args, ThreadPool& pool);

}  // namespace smmforge::gaussians
