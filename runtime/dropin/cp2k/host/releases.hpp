// The releases of CP2K that can be taken over, and all that differs between them. docs/cp2k.md says
// how to add one.
#pragma once

#include <array>
#include <string_view>

namespace smmforge::cp2k {

// What is known of a release's task lists and plane-wave routines.
enum class Grids { kUnknown, kKnown, kWithXcWeights };

struct Release {
  std::string_view version;
  const char* mpi_prefix;  // of its C wrappers around MPI
  bool solvers_take_unit;  // the solvers' last argument is the Fortran unit that they log to
  Grids grids = Grids::kKnown;

  // cp_fm_potrf and cp_fm_potri have a third argument, which names the triangle.
  bool cholesky_takes_triangle() const { return version >= "2025.2"; }

  // Returns the place of EPS_CHECK_DIAG among the arguments of diag_init.
  int place_of_eps_check_diag() const { return version == "2023.2" ? 7 : 8; }
};

inline constexpr std::array kReleases{
    Release{"2023.2", "dbm_mpi_", false, Grids::kUnknown},
    Release{"2024.1", "dbm_mpi_", false, Grids::kUnknown},
    Release{"2024.2", "dbm_mpi_", false},
    Release{"2024.3", "dbm_mpi_", false},
    Release{"2025.1", "dbm_mpi_", true},
    Release{"2025.2", "dbm_mpi_", true},
    Release{"2026.1", "cp_mpi_", true},
    Release{"2026.2", "cp_mpi_", true, Grids::kWithXcWeights},
};

// The release that calls itself `version_line`, such as "CP2K version 2025.2", or null. A
// development build adds words to that line, and has no fixed source, so it is not found.
inline const Release* find_release(std::string_view version_line) {
  constexpr std::string_view kStart = "CP2K version ";
  if (!version_line.starts_with(kStart)) return nullptr;
  for (const Release& each : kReleases) {
    if (version_line.substr(kStart.size()) == each.version) return &each;
  }
  return nullptr;
}

}  // namespace smmforge::cp2k
