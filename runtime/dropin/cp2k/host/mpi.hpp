// CP2K's MPI. Messages go through CP2K's own C wrappers, which hide MPI's constants.
#pragma once

#include "runtime/offload/mpi.hpp"

namespace smmforge::cp2k {

using offload::MpiHandle;

MpiHandle world_communicator();
MpiHandle communicator_from_fortran(int handle);

// Fails if the host lacks one of its wrappers.
void require_mpi_wrappers();

class MpiCommunicator final : public offload::MpiCommunicator {
 public:
  explicit MpiCommunicator(MpiHandle handle);
};

}  // namespace smmforge::cp2k
