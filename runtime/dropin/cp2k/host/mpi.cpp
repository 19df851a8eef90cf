#include "runtime/dropin/cp2k/host/mpi.hpp"

#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {
namespace {

// Serial builds have these too.
class MpiWrappers final : public offload::MpiLibrary {
 public:
  MpiHandle from_fortran(int handle) const { return from_fortran_(handle); }

  MpiHandle world() const override { return world_(); }
  int rank(MpiHandle communicator) const override { return rank_(communicator); }
  int size(MpiHandle communicator) const override { return size_(communicator); }
  void free(MpiHandle communicator) const override { free_(&communicator); }

  void sum(std::span<double> values, MpiHandle communicator) const override {
    sum_(values.data(), static_cast<int>(values.size()), communicator);
  }

  void send_and_receive(std::span<const double> out, int to, std::span<double> in, int from,
                        MpiHandle communicator) const override {
    send_and_receive_(out.data(), static_cast<int>(out.size_bytes()), to, 0, in.data(),
                      static_cast<int>(in.size_bytes()), from, 0, communicator);
  }

  void* symbol(const char* name) const override { return required_symbol(name); }

 private:
  std::string prefix_ = release().mpi_prefix;
  HostFunction<MpiHandle()> world_{prefix_ + "get_comm_world"};
  HostFunction<MpiHandle(int)> from_fortran_{prefix_ + "comm_f2c"};
  HostFunction<int(MpiHandle)> rank_{prefix_ + "comm_rank"};
  HostFunction<int(MpiHandle)> size_{prefix_ + "comm_size"};
  HostFunction<void(MpiHandle*)> free_{prefix_ + "comm_free"};
  HostFunction<void(double*, int, MpiHandle)> sum_{prefix_ + "sum_double"};
  HostFunction<int(const void*, int, int, int, void*, int, int, int, MpiHandle)> send_and_receive_{
      prefix_ + "sendrecv_byte"};
};

const MpiWrappers& wrappers() {
  static const auto& found = *new MpiWrappers;
  return found;
}

}  // namespace

void require_mpi_wrappers() { wrappers(); }

MpiHandle world_communicator() { return wrappers().world(); }

// 0 is Open MPI's world, but CP2K 2026 converts it to no communicator.
MpiHandle communicator_from_fortran(int handle) {
  return handle == 0 ? world_communicator() : wrappers().from_fortran(handle);
}

MpiCommunicator::MpiCommunicator(MpiHandle handle) : offload::MpiCommunicator(wrappers(), handle) {}

}  // namespace smmforge::cp2k
