// The host's MPI, whichever it is. Messages go through CP2K's own C wrappers, which hide MPI's
// constants. The few functions of MPI itself that we call need none.
#pragma once

#include <cstdint>

#include "runtime/distributed/ranks.hpp"

namespace smmforge::cp2k {

class Communicator final : public distributed::Ranks {
 public:
  // An int in MPICH and a pointer in Open MPI. Either is passed and returned in one register.
  using Handle = uintptr_t;

  explicit Communicator(Handle handle, bool owns = false);
  ~Communicator() override;

  static Handle world();
  static Handle from_fortran(int handle);

  // Collective. A new one of the ranks that give the same `member`, in their order.
  std::unique_ptr<Communicator> split(bool member) const;

  // An object that lives as long as the host's communicator. Handles are reused, so they cannot
  // serve as keys.
  void* attachment() const;
  void attach(std::shared_ptr<void> object) const;

 private:
  void add_up(std::span<double> values) const override;
  void send_and_receive(std::span<const double> out, int to, std::span<double> in,
                        int from) const override;

  Handle handle_;
  bool owns_;
};

}  // namespace smmforge::cp2k
