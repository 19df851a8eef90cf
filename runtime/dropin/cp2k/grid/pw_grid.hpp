// CP2K's plane-wave grids, the fields on them, and the levels of its multigrid.
//
// CP2K has no accessor for some of this, so it is read at fixed offsets. Every object is checked
// against what accessors and descriptors say before it is trusted, and is refused if it differs. A
// refusal depends only on the build, so it comes on all ranks alike.
#pragma once

#include <deque>
#include <optional>

#include "generator/fields/family.hpp"
#include "runtime/dropin/cp2k/host/descriptor.hpp"
#include "runtime/dropin/cp2k/host/mpi.hpp"

namespace smmforge::cp2k {

// Returns false for a program that is not CP2K, and for a release that is unknown or too old.
bool knows_grids();

// Fails if the release is too old, or lacks an accessor.
void require_grids();

template <class T>
const T& field_at(const void* object, size_t offset) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(object) + offset);
}

class PwGrid {
 public:
  explicit PwGrid(const void* grid);

  // It is null if this rank has the whole grid.
  const offload::Communicator* communicator() const {
    return communicator_ ? &*communicator_ : nullptr;
  }
  int64_t points() const { return mesh.sides.product(); }

  // Refuses a grid that leaves out some of its coefficients.
  void require_all_coefficients() const;

  // Writes the number of each of this rank's coefficients in the order of an FFT.
  void find_places(int* places, ThreadPool& threads) const;

  const void* address;
  int id = 0;
  fields::Mesh mesh{};
  std::array<std::array<double, 3>, 3> steps{};
  fields::Triple lower{};  // the index of the origin
  double volume = 0;
  double volume_element = 0;
  int64_t own_coefficients = 0;

 private:
  int64_t coefficients_ = 0;
  Descriptor<double> wave_vectors_{};
  std::optional<MpiCommunicator> communicator_;
};

// This rank's part of a real field, or of a level.
struct HostBox {
  fields::Box box;
  std::span<double> values;
};

inline constexpr size_t kRealFieldBytes = 120;
inline constexpr size_t kCoefficientsBytes = 72;

const void* grid_of_real_field(const void* field);
const void* grid_of_coefficients(const void* field);  // It is null if the field is not in use.

// These refuse a field that is on another grid.
HostBox real_field(const void* field, const PwGrid& grid);
std::span<double> coefficients(const void* field, const PwGrid& grid);

// Returns the addresses of the elements of an array of objects.
std::vector<const void*> objects_in(const void* descriptor, size_t bytes_each);

// The real-space levels of a multigrid, with the finest first.
struct HostLevels {
  explicit HostLevels(const void* descriptor);

  std::deque<PwGrid> grids;
  std::vector<HostBox> boxes;
};

}  // namespace smmforge::cp2k
