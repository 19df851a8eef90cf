// The host program's MPI, whichever it is. Nothing here is linked against one.
#pragma once

#include <cstdint>
#include <mutex>

#include "runtime/offload/ranks.hpp"

namespace smmforge::offload {

// A handle is an int in MPICH and a pointer in Open MPI. Either is passed in one register.
using MpiHandle = uintptr_t;

// A subclass has the calls that need MPI's constants, since those differ between libraries. It must
// last as long as the process.
class MpiLibrary {
 public:
  MpiLibrary();
  MpiLibrary(const MpiLibrary&) = delete;
  virtual ~MpiLibrary();

  virtual MpiHandle world() const = 0;
  virtual int rank(MpiHandle communicator) const = 0;
  virtual int size(MpiHandle communicator) const = 0;
  virtual void free(MpiHandle communicator) const = 0;
  virtual void sum(std::span<double> values, MpiHandle communicator) const = 0;
  virtual void send_and_receive(std::span<const double> out, int to, std::span<double> in, int from,
                                MpiHandle communicator) const = 0;

  // Fails, with the name, if the host has no such symbol.
  virtual void* symbol(const char* name) const = 0;

  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

 private:
  friend class MpiCommunicator;

  // The functions that need no constant are looked up at their first use. A serial host lacks them,
  // and its one rank never needs them.
  struct Portable;
  const Portable& portable() const;

  mutable std::mutex looking_up_;
  mutable std::unique_ptr<const Portable> portable_;
};

class MpiCommunicator : public Communicator {
 public:
  MpiCommunicator(const MpiLibrary& library, MpiHandle handle, bool owns = false);
  ~MpiCommunicator() override;

  std::unique_ptr<Communicator> split(bool member, int order) const override;
  bool contains(const Communicator& other) const override;
  void make_progress() const override;
  std::shared_ptr<void>& attachment() const override;

 private:
  void add_up(std::span<double> values) const override;
  void send_and_receive(std::span<const double> out, int to, std::span<double> in,
                        int from) const override;

  const MpiLibrary& library_;
  MpiHandle handle_;
  bool owns_;
};

// The communicator with this Fortran handle, in the Open MPI or the MPICH that the process has
// loaded and initialised. It fails if there is none.
MpiCommunicator callers_communicator(int fortran_handle);

}  // namespace smmforge::offload
