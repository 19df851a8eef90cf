#include "runtime/dropin/cp2k/grid/pw_grid.hpp"

#include <cmath>
#include <numbers>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {
namespace {

using GetGridInfo = void(const void* grid, int* id, int* mode, double* volume, double* element,
                         int* sides, int64_t* points, int64_t* coefficients, double* spacings,
                         double* cutoff, int* is_orthorhombic, Descriptor<double>* wave_vectors,
                         void* squares);

const HostFunction<GetGridInfo>& get_grid_info() {
  static const HostFunction<GetGridInfo> found("__pw_grids_MOD_get_pw_grid_info");
  return found;
}

void expect_layout(bool holds, const char* what) {
  if (!holds) refuse("this build lays out {} in a way that is not known", what);
}

HostBox box_in(const Descriptor<double>& array, const PwGrid& grid, const char* what) {
  expect_layout(array.rank == 3 && array.type == Descriptor<double>::kReal &&
                    array.element_bytes == sizeof(double),
                what);
  HostBox made{};
  ptrdiff_t count = 1;
  for (int c = 0; c < 3; ++c) {
    expect_layout(array.dimensions.at(c).stride == count || count == 0, what);
    made.box.first.along[c] = static_cast<int>(array.dimensions.at(c).lower) - grid.lower[c];
    made.box.sides.along[c] = static_cast<int>(array.extent(c));
    count *= array.extent(c);
  }
  made.values = std::span(array.base, count);
  return made;
}

}  // namespace

bool knows_grids() {
  static const Release* const known = find_release(version_line());
  return known != nullptr && known->grids != Grids::kUnknown;
}

void require_grids() {
  if (release().grids == Grids::kUnknown)
    fail(Code::kUnavailable, "grids and plane waves need CP2K 2024.2 or later");
  get_grid_info();
}

PwGrid::PwGrid(const void* grid) : address(grid) {
  enum Offset {
    kBounds = 16,
    kSteps = 120,
    kInverse = 192,
    kMode = 680,
    kHandle = 960,
    kDimensions = 964,
    kRank = 968,
    kSize = 976,
    kId = 1716
  };
  constexpr const char* kWhat = "its plane-wave grids";
  require_grids();
  if (grid == nullptr) refuse("a field has no grid");
  int mode = 0;
  std::array<double, 3> spacings{};
  get_grid_info()(grid, &id, &mode, &volume, &volume_element, mesh.sides.along, nullptr,
                  &coefficients_, spacings.data(), nullptr, nullptr, &wave_vectors_, nullptr);
  own_coefficients = wave_vectors_.extent(1);
  expect_layout(field_at<int>(grid, kMode) == mode && field_at<int>(grid, kId) == id, kWhat);
  steps = field_at<decltype(steps)>(grid, kSteps);
  std::memcpy(mesh.inverse, &field_at<double>(grid, kInverse), sizeof mesh.inverse);
  for (int c = 0; c < 3; ++c) {
    const auto [low, high] = field_at<std::array<std::array<int, 2>, 3>>(grid, kBounds).at(c);
    const auto [x, y, z] = steps.at(c);
    lower.along[c] = low;
    expect_layout(high - low + 1 == mesh.sides[c] &&
                      std::abs(std::hypot(x, y, z) / spacings.at(c) - 1) < 1e-9,
                  kWhat);
    for (int e = 0; e < 3; ++e) {
      const double product =
          x * mesh.inverse[0][e] + y * mesh.inverse[1][e] + z * mesh.inverse[2][e];
      expect_layout(std::abs(product - (c == e ? 1 : 0)) < 1e-9, kWhat);
    }
  }
  if (mode == 0) return;
  const int rank = field_at<int>(grid, kRank);
  const int size = field_at<int>(grid, kSize);
  expect_layout(field_at<int>(grid, kDimensions) == 2 && rank >= 0 && rank < size, kWhat);
  communicator_.emplace(communicator_from_fortran(field_at<int>(grid, kHandle)));
  expect_layout(communicator_->rank() == rank && communicator_->size() == size, kWhat);
}

void PwGrid::require_all_coefficients() const {
  if (coefficients_ != points())
    refuse("a grid with a spherical cutoff or a half space is not covered");
  if (points() > INT32_MAX) refuse("a grid of over 2^31 points is not covered");
}

void PwGrid::find_places(int* places, ThreadPool& threads) const {
  constexpr double kPlacesPerThread = 2e4;
  threads.run_over(own_coefficients, static_cast<double>(own_coefficients) / kPlacesPerThread,
                   [&](int64_t begin, int64_t end) {
                     for (int64_t i = begin; i < end; ++i) {
                       fields::Triple place{};
                       for (int c = 0; c < 3; ++c) {
                         double phase = 0;
                         for (int e = 0; e < 3; ++e) phase += wave_vectors_.at(e, i) * steps[c][e];
                         // Miller indices are made positive here, so that a cast rounds them.
                         const double index =
                             mesh.sides[c] * (1 + phase * (0.5 * std::numbers::inv_pi));
                         expect_layout(index > 0 && index < 2 * mesh.sides[c], "its wave vectors");
                         const int whole =
                             static_cast<int>(index + 0.5);  // NOLINT(bugprone-incorrect-roundings)
                         expect_layout(std::abs(index - whole) < 1e-6, "its wave vectors");
                         place.along[c] = whole % mesh.sides[c];
                       }
                       places[i] = static_cast<int>(mesh.sides.number_of(place));
                     }
                   });
}

const void* grid_of_real_field(const void* field) {
  return field_at<const void*>(field, kRealFieldBytes - sizeof(void*));
}

const void* grid_of_coefficients(const void* field) {
  return field_at<const void*>(field, kCoefficientsBytes - sizeof(void*));
}

HostBox real_field(const void* field, const PwGrid& grid) {
  if (grid_of_real_field(field) != grid.address)
    refuse("fields on different grids are not covered");
  return box_in(field_at<Descriptor<double>>(field, 0), grid, "its real fields");
}

std::span<double> coefficients(const void* field, const PwGrid& grid) {
  if (grid_of_coefficients(field) != grid.address)
    refuse("fields on different grids are not covered");
  const auto& array = field_at<Descriptor<double>>(field, 0);
  expect_layout(array.rank == 1 && array.element_bytes == 2 * sizeof(double) &&
                    array.dimensions[0].stride == 1 && array.extent() == grid.own_coefficients,
                "its coefficients");
  return {array.base, static_cast<size_t>(2 * grid.own_coefficients)};
}

std::vector<const void*> objects_in(const void* descriptor, size_t bytes_each) {
  const auto& array = *static_cast<const Descriptor<const char>*>(descriptor);
  if (array.base == nullptr) return {};
  expect_layout(array.element_bytes == bytes_each, "an array of fields or levels");
  std::vector<const void*> objects(array.extent());
  for (ptrdiff_t i = 0; const void*& object : objects)
    object = array.base + i++ * array.dimensions[0].stride * static_cast<ptrdiff_t>(bytes_each);
  return objects;
}

HostLevels::HostLevels(const void* descriptor) {
  enum Offset { kBuffer = 328, kArray = 336, kLevelBytes = 448 };
  require_grids();
  for (const void* level : objects_in(descriptor, kLevelBytes)) {
    const auto& array = field_at<Descriptor<double>>(level, kArray);
    expect_layout(array.rank == 3 && field_at<double*>(field_at<const void*>(level, kBuffer),
                                                       sizeof(size_t)) == array.base,
                  "its levels");
    const PwGrid& grid =
        grids.emplace_back(field_at<const void*>(field_at<const void*>(level, 0), 0));
    boxes.push_back(box_in(array, grid, "its levels"));
  }
  if (grids.empty()) refuse("there is no level");
}

}  // namespace smmforge::cp2k
