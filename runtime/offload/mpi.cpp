#include "runtime/offload/mpi.hpp"

namespace smmforge::offload {

struct MpiLibrary::Portable {
  using Handle = MpiHandle;

  static int copy_no_attachment(Handle /*old*/, int /*key*/, void* /*extra*/, void* /*in*/,
                                void* /*out*/, int* copied) {
    *copied = 0;
    return 0;
  }

  static int delete_attachment(Handle /*communicator*/, int /*key*/, void* object,
                               void* /*extra*/) {
    delete static_cast<std::shared_ptr<void>*>(object);
    return 0;
  }

  explicit Portable(const MpiLibrary& library) {
    const auto find = [&]<class Signature>(Signature*& function, const char* name) {
      function = library.function<Signature>(name);
    };
    find(split, "MPI_Comm_split");
    find(get_attribute, "MPI_Comm_get_attr");
    find(set_attribute, "MPI_Comm_set_attr");
    find(probe, "MPI_Iprobe");
    find(group, "MPI_Comm_group");
    find(group_union, "MPI_Group_union");
    find(group_size, "MPI_Group_size");
    find(free_group, "MPI_Group_free");
    using Create = int(decltype(&copy_no_attachment), decltype(&delete_attachment), int*, void*);
    library.function<Create>("MPI_Comm_create_keyval")(copy_no_attachment, delete_attachment, &key,
                                                       nullptr);
  }

  int (*split)(Handle, int, int, Handle*) = nullptr;
  int (*get_attribute)(Handle, int, void*, int*) = nullptr;
  int (*set_attribute)(Handle, int, void*) = nullptr;
  int (*probe)(int, int, Handle, int*, void*) = nullptr;
  int (*group)(Handle, Handle*) = nullptr;
  int (*group_union)(Handle, Handle, Handle*) = nullptr;
  int (*group_size)(Handle, int*) = nullptr;
  int (*free_group)(Handle*) = nullptr;
  int key = 0;
};

MpiLibrary::MpiLibrary() = default;
MpiLibrary::~MpiLibrary() = default;

const MpiLibrary::Portable& MpiLibrary::portable() const {
  const std::lock_guard lock(looking_up_);
  if (portable_ == nullptr) portable_ = std::make_unique<Portable>(*this);
  return *portable_;
}

MpiCommunicator::MpiCommunicator(const MpiLibrary& library, MpiHandle handle, bool owns)
    : Communicator(library.rank(handle), library.size(handle)),
      library_(library),
      handle_(handle),
      owns_(owns) {}

MpiCommunicator::~MpiCommunicator() {
  if (owns_) library_.free(handle_);
}

std::unique_ptr<Communicator> MpiCommunicator::split(bool member, int order) const {
  MpiHandle part = 0;
  checkpoint();
  library_.portable().split(handle_, member ? 1 : 0, order, &part);
  return std::make_unique<MpiCommunicator>(library_, part, true);
}

bool MpiCommunicator::contains(const Communicator& other) const {
  if (size() == library_.size(library_.world())) return true;
  const MpiLibrary::Portable& mpi = library_.portable();
  std::array<MpiHandle, 3> groups{};
  mpi.group(handle_, &groups[0]);
  mpi.group(dynamic_cast<const MpiCommunicator&>(other).handle_, &groups[1]);
  mpi.group_union(groups[0], groups[1], &groups[2]);
  int together = 0;
  mpi.group_size(groups[2], &together);
  for (MpiHandle& group : groups) mpi.free_group(&group);
  return together == size();
}

void MpiCommunicator::make_progress() const {
  int arrived = 0;
  std::array<int64_t, 16> status{};  // larger than any MPI's
  library_.portable().probe(0, 0, handle_, &arrived, status.data());
}

// MPI reuses handles, so they cannot serve as keys, but an attribute goes with its communicator.
std::shared_ptr<void>& MpiCommunicator::attachment() const {
  const MpiLibrary::Portable& mpi = library_.portable();
  std::shared_ptr<void>* place = nullptr;
  int found = 0;
  mpi.get_attribute(handle_, mpi.key, static_cast<void*>(&place), &found);
  if (found == 0) mpi.set_attribute(handle_, mpi.key, place = new std::shared_ptr<void>);
  return *place;
}

void MpiCommunicator::add_up(std::span<double> values) const {
  if (size() > 1) library_.sum(values, handle_);
}

void MpiCommunicator::send_and_receive(std::span<const double> out, int to, std::span<double> in,
                                       int from) const {
  library_.send_and_receive(out, to, in, from, handle_);
}

}  // namespace smmforge::offload
