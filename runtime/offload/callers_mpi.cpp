// The MPI that a caller of the library has loaded. Its constants are symbols in Open MPI, and fixed
// numbers in MPICH and in the libraries that share its binary interface.
#include <dlfcn.h>

#include <algorithm>

#include "runtime/offload/libraries.hpp"
#include "runtime/offload/mpi.hpp"

namespace smmforge::offload {
namespace {

// The global scope goes first, because a program may hold its own copy of a library's constant.
void* loaded_symbol(const char* name) {
  void* const global = dlsym(RTLD_DEFAULT, name);
  return global != nullptr ? global : symbol_in_other_libraries(name);
}

class CallersMpi final : public MpiLibrary {
 public:
  CallersMpi() : is_open_mpi_(loaded_symbol("ompi_mpi_comm_world") != nullptr) {
    if (is_open_mpi_) return;
    std::string version(1 << 14, '\0');  // longer than any MPI's
    int length = 0;
    function<int(char*, int*)>("MPI_Get_library_version")(version.data(), &length);
    const auto names = [&](const char* family) { return version.find(family) != version.npos; };
    // MPICH has a second library with the standard's own interface, whose constants are others.
    int standard_major = -1;
    int standard_minor = -1;
    if (void* const ask = loaded_symbol("MPI_Abi_get_version"))
      reinterpret_cast<int (*)(int*, int*)>(ask)(&standard_major, &standard_minor);
    const bool is_mpich =
        std::ranges::any_of(std::array{"MPICH", "MVAPICH", "Intel(R) MPI"}, names);
    if (is_mpich && standard_major < 0) return;
    fail(Code::kUnavailable, "the program's MPI has neither Open MPI's interface nor MPICH's: {}",
         version.substr(0, std::min<size_t>(version.find_first_of(std::string("\n\0", 2)), 100)));
  }

  MpiHandle from_fortran(int handle) const {
    if (!is_running()) fail(Code::kUnavailable, "MPI is not initialised, or has been finalised");
    // MPICH keeps a handle's kind in bits 26 to 29, and has 0 above them in a null handle.
    const auto bits = static_cast<unsigned>(handle);
    const MpiHandle found = is_open_mpi_ ? function<MpiHandle(int)>("MPI_Comm_f2c")(handle) : bits;
    const bool is_valid = is_open_mpi_ ? found != 0 && found != constant("ompi_mpi_comm_null", 0)
                                       : (bits >> 26 & 15) == 1 && bits >> 30 != 0;
    if (!is_valid) refuse("communicator is {}, which is no communicator's Fortran handle", handle);
    if (asked(function<Question>("MPI_Comm_test_inter"), found) != 0)
      refuse("communicator joins two groups, but must be an intracommunicator");
    return found;
  }

  MpiHandle world() const override { return constant("ompi_mpi_comm_world", 0x44000000); }
  int rank(MpiHandle communicator) const override { return asked(rank_, communicator); }
  int size(MpiHandle communicator) const override { return asked(size_, communicator); }

  void free(MpiHandle communicator) const override {
    if (is_running()) free_(&communicator);
  }

  void sum(std::span<double> values, MpiHandle communicator) const override {
    if (!is_running()) fail(Code::kUnavailable, "MPI has been finalised");
    constexpr size_t kMostAtOnce = 1 << 27;
    const uintptr_t in_place = is_open_mpi_ ? 1 : UINTPTR_MAX;
    for (size_t first = 0; first < values.size(); first += kMostAtOnce) {
      const auto count = static_cast<int>(std::min(kMostAtOnce, values.size() - first));
      must(all_reduce_(in_place, &values[first], count, constant_double_, constant_sum_,
                       communicator));
    }
  }

  void send_and_receive(std::span<const double> out, int to, std::span<double> in, int from,
                        MpiHandle communicator) const override {
    std::array<int64_t, 16> status{};  // larger than any MPI's
    must(send_and_receive_(out.data(), static_cast<int>(out.size()), constant_double_, to, 0,
                           in.data(), static_cast<int>(in.size()), constant_double_, from, 0,
                           communicator, status.data()));
  }

  void* symbol(const char* name) const override {
    void* const found = loaded_symbol(name);
    if (found == nullptr)
      fail(Code::kUnavailable, "the program has loaded no shared library of MPI with {}", name);
    return found;
  }

 private:
  using Question = int(MpiHandle, int*);

  static int asked(Question* question, MpiHandle communicator) {
    int answer = 0;
    must(question(communicator, &answer));
    return answer;
  }

  static void must(int status) {
    if (status != 0) fail(Code::kInternal, "MPI failed with the error code {}", status);
  }

  MpiHandle constant(const char* in_open_mpi, unsigned in_mpich) const {
    return is_open_mpi_ ? reinterpret_cast<MpiHandle>(symbol(in_open_mpi)) : in_mpich;
  }

  bool is_running() const {
    int has_begun = 0;
    int has_ended = 0;
    initialised_(&has_begun);
    finalised_(&has_ended);
    return has_begun != 0 && has_ended == 0;
  }

  bool is_open_mpi_;
  int (*initialised_)(int*) = function<int(int*)>("MPI_Initialized");
  int (*finalised_)(int*) = function<int(int*)>("MPI_Finalized");
  Question* rank_ = function<Question>("MPI_Comm_rank");
  Question* size_ = function<Question>("MPI_Comm_size");
  int (*free_)(MpiHandle*) = function<int(MpiHandle*)>("MPI_Comm_free");
  using AllReduce = int(uintptr_t, void*, int, MpiHandle, MpiHandle, MpiHandle);
  AllReduce* all_reduce_ = function<AllReduce>("MPI_Allreduce");
  using SendAndReceive = int(const void*, int, MpiHandle, int, int, void*, int, MpiHandle, int, int,
                             MpiHandle, void*);
  SendAndReceive* send_and_receive_ = function<SendAndReceive>("MPI_Sendrecv");
  MpiHandle constant_double_ = constant("ompi_mpi_double", 0x4c00080b);
  MpiHandle constant_sum_ = constant("ompi_mpi_op_sum", 0x58000003);
};

}  // namespace

MpiCommunicator callers_communicator(int fortran_handle) {
  static const auto& library = *new CallersMpi;
  return {library, library.from_fortran(fortran_handle)};
}

}  // namespace smmforge::offload
