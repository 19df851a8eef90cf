// The rows of the table in routines.cpp for Gaussians on grids and for plane waves.
#pragma once

#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/waves/input.hpp"

#define SMMFORGE_GRID_AND_WAVE_ROWS(X)                                            \
  X(kCollocate, grid_collocate_task_list, require_grids)                          \
  X(kIntegrate, grid_integrate_task_list, require_grids)                          \
  X(kDensityTransfer, __rs_pw_interface_MOD_density_rs2pw, require_waves)         \
  X(kPotentialTransfer, __rs_pw_interface_MOD_potential_pw2rs, require_waves)     \
  X(kXcPotential, __xc_MOD_xc_vxc_pw_create, require_waves)                       \
  X(kXcEnergy, __xc_MOD_xc_exc_calc, require_waves)                               \
  X(kXcGradient, __xc_util_MOD_xc_pw_gradient, require_waves)                     \
  X(kXcDivergence, __xc_util_MOD_xc_pw_divergence, require_waves)                 \
  X(kTransform, __pw_methods_MOD_fft_wrap_pw1pw2_c1d_r3d_gs_rs, require_waves)    \
  X(kFieldIntegral, __pw_methods_MOD_pw_integrate_function_r3d_rs, require_waves) \
  X(kPoisson, __pw_poisson_methods_MOD_pw_poisson_solve_v_nodv_c1d_gs_c1d_gs, require_waves)
