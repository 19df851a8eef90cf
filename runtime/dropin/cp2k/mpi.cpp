#include "runtime/dropin/cp2k/mpi.hpp"

#include "runtime/dropin/cp2k/host.hpp"

namespace smmforge::cp2k {
namespace {

using Handle = Communicator::Handle;

// Serial builds have these too.
struct Wrappers {
  std::string prefix = release().mpi_prefix;
  HostFunction<Handle()> world{prefix + "get_comm_world"};
  HostFunction<Handle(int)> from_fortran{prefix + "comm_f2c"};
  HostFunction<int(Handle)> rank{prefix + "comm_rank"};
  HostFunction<int(Handle)> size{prefix + "comm_size"};
  HostFunction<void(Handle*)> free{prefix + "comm_free"};
  HostFunction<void(double*, int, Handle)> sum{prefix + "sum_double"};
  HostFunction<int(const void*, int, int, int, void*, int, int, int, Handle)> send_and_receive{
      prefix + "sendrecv_byte"};
};

const Wrappers& wrappers() {
  static const auto& found = *new Wrappers;
  return found;
}

int copy_no_attachment(Handle /*old*/, int /*key*/, void* /*extra*/, void* /*in*/, void* /*out*/,
                       int* copied) {
  *copied = 0;
  return 0;
}

int delete_attachment(Handle /*communicator*/, int /*key*/, void* object, void* /*extra*/) {
  delete static_cast<std::shared_ptr<void>*>(object);
  return 0;
}

struct Mpi {
  Mpi() {
    using Create = int(decltype(&copy_no_attachment), decltype(&delete_attachment), int*, void*);
    HostFunction<Create>("MPI_Comm_create_keyval")(copy_no_attachment, delete_attachment, &key,
                                                   nullptr);
  }

  HostFunction<int(Handle, int, int, Handle*)> split{"MPI_Comm_split"};
  HostFunction<int(Handle, int, void*, int*)> get_attribute{"MPI_Comm_get_attr"};
  HostFunction<int(Handle, int, void*)> set_attribute{"MPI_Comm_set_attr"};
  int key = 0;
};

const Mpi& mpi() {
  static const Mpi found;
  return found;
}

}  // namespace

Communicator::Communicator(Handle handle, bool owns)
    : Ranks(wrappers().rank(handle), wrappers().size(handle)), handle_(handle), owns_(owns) {}

Communicator::~Communicator() {
  if (owns_) wrappers().free(&handle_);
}

Handle Communicator::world() { return wrappers().world(); }
Handle Communicator::from_fortran(int handle) { return wrappers().from_fortran(handle); }

std::unique_ptr<Communicator> Communicator::split(bool member) const {
  Handle part = 0;
  checkpoint();
  mpi().split(handle_, member ? 1 : 0, rank(), &part);
  return std::make_unique<Communicator>(part, true);
}

void* Communicator::attachment() const {
  std::shared_ptr<void>* object = nullptr;
  int found = 0;
  mpi().get_attribute(handle_, mpi().key, static_cast<void*>(&object), &found);
  return found != 0 ? object->get() : nullptr;
}

void Communicator::attach(std::shared_ptr<void> object) const {
  mpi().set_attribute(handle_, mpi().key, new std::shared_ptr<void>(std::move(object)));
}

void Communicator::add_up(std::span<double> values) const {
  if (size() > 1) wrappers().sum(values.data(), static_cast<int>(values.size()), handle_);
}

void Communicator::send_and_receive(std::span<const double> out, int to, std::span<double> in,
                                    int from) const {
  wrappers().send_and_receive(out.data(), static_cast<int>(out.size_bytes()), to, 0, in.data(),
                              static_cast<int>(in.size_bytes()), from, 0, handle_);
}

}  // namespace smmforge::cp2k
