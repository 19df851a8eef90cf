#include "generator/gaussians/family.hpp"

#include "gaussians/brick.cuh"
#include "generator/core/tunable_table.hpp"

namespace smmforge::gaussians {
namespace {

constexpr auto kDegreeNames =
    std::to_array<std::string_view>({"any", "L0", "L1", "L2", "L3", "L4", "L5", "L6", "L7", "L8",
                                     "L9", "L10", "L11", "L12", "L13", "L14"});
static_assert(kDegreeNames.size() == kMostDegree + 2);
constexpr std::array<Field, 2> kSweepFields{{{"cell", kCellNames}, {"degree", kDegreeNames}}};

constexpr int kLeastOccupancy = 8;  // It leaves a thread all the registers that it can have.

const TunableTable<Operation, Specialisation>& sweep_tunables() {
  using T = TunableTable<Operation, Specialisation>;
  using D = const DeviceInfo&;
  static constexpr auto kRows = std::to_array({
      T::row<&Specialisation::rows>({"rows"},
                                    [](const Operation&, D) {
                                      return std::vector{8, 4, 2};
                                    }),
      T::row<&Specialisation::staged>({"staged"},
                                      [](const Operation& operation, D) {
                                        return up_to(operation == Operation::kCollocate ? 1 : 0, 0);
                                      }),
      T::row<&Specialisation::paired>(
          {"paired"},
          [](const Operation& operation, D) {
            return operation == Operation::kIntegrate ? std::vector{1, 0} : std::vector{1};
          }),
      T::row<&Specialisation::ahead>({"ahead"}, [](const Operation&, D) { return up_to(1, 0); }),
      T::row<&Specialisation::occupancy>({"occupancy"},
                                         [](const Operation&, D) {
                                           return std::vector{kLeastOccupancy, 12, 16};
                                         }),
  });
  static constexpr T kTable(kRows);
  return kTable;
}

// A lane holds its rows, a polynomial in x and y, one in x, and the factors of x. Without
// pairs it holds those times each power of x.
int registers_needed(const Specialisation& s) {
  const int factors = kSide * (s.paired != 0 ? 1 : s.degree + 1);
  return 2 * (s.rows * kSide + plane_monomials(s.degree) + s.degree + 1 + factors) + 10 * s.ahead +
         16;
}

class SweepFamily final : public FamilyOf<Sweep> {
 public:
  explicit SweepFamily(Operation operation) : operation_(operation) {}

  std::string_view name() const override {
    return kOperationNames.at(static_cast<int>(operation_));
  }
  std::span<const Field> fields() const override { return kSweepFields; }

  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return sweep_tunables().offered(operation_, device);
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (device.is_cpu()) return std::nullopt;
    const Specialisation s = specialisation(variant);
    const bool is_smallest = s.rows == 2 && s.staged == 0 && s.paired == 1 && s.ahead == 0 &&
                             s.occupancy == kLeastOccupancy;
    if (is_smallest) return std::nullopt;
    if (s.degree < 0) return "the kernel for any degree has nothing to tune";
    if (registers_needed(s) > 65536 / kernel::kWarpSize / s.occupancy) return "too few registers";
    // A GPU that cannot hold the least occupancy still runs fewer warps well enough.
    const int warps = s.occupancy == kLeastOccupancy && s.staged == 0 ? 1 : s.occupancy;
    if (warps * shared_bytes(s) > device.shared_bytes) return "too little shared memory";
    return std::nullopt;
  }

  // More rows share the work that a visit costs each lane, as far as the registers allow.
  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    const int degree = specialisation({problem}).degree;
    for (const int rows : {8, 4, 2}) {
      for (int staged = operation_ == Operation::kCollocate ? 1 : 0; staged >= 0; --staged) {
        const Config config = sweep_tunables().config(
            {.rows = rows,
             .staged = staged,
             .paired = operation_ == Operation::kIntegrate && rows > 2 && degree < 3 ? 0 : 1,
             .ahead = degree < 7 && rows > 2 ? 1 : 0,
             .occupancy = kLeastOccupancy});
        if (!conflict({problem, config}, device)) return config;
      }
    }
    fail(Code::kInternal, "{} has no legal configuration", describe(problem));
  }

  Variant generic(const Problem& /*problem*/, const DeviceInfo& device) const override {
    return Family::generic(direct_problem(operation_), device);
  }

  Program program(const Variant& variant) const override {
    const Specialisation s = specialisation(variant);
    const std::string folder = text("gaussians/{}", name());
    if (s.degree < 0) return make_program(folder, text("{}_any", name()), kernel::kWarpSize, 0, 16);
    const std::string function =
        text("{}_brick<Specialisation{{.degree = {}, .is_skewed = {}{}}}>", name(), s.degree,
             s.is_skewed, sweep_tunables().initialisers(s));
    return make_program(folder, function, kernel::kWarpSize, shared_bytes(s), s.occupancy);
  }

  Grid grid(const Variant& /*variant*/, Residency /*residency*/, const Sweep& args) const override {
    return {args.count};
  }

  void run_on_cpu(const Variant& /*variant*/, const DeviceInfo& /*device*/, const Sweep& args,
                  ThreadPool& pool) const override {
    sweep_on_cpu(operation_, args, pool);
  }

 private:
  static Specialisation specialisation(const Variant& variant) {
    Specialisation s = sweep_tunables().tuning(variant.config);
    s.is_skewed = static_cast<Cell>(variant.problem.values[0]) == Cell::kSkewed;
    s.degree = variant.problem.values[1] - 1;
    return s;
  }

  int shared_bytes(const Specialisation& s) const {
    return s.shared_bytes(operation_ == Operation::kIntegrate);
  }

  Operation operation_;
};

const SweepFamily& sweep_family(Operation operation) {
  static const auto& collocation = *new SweepFamily(Operation::kCollocate);
  static const auto& integration = *new SweepFamily(Operation::kIntegrate);
  return operation == Operation::kCollocate ? collocation : integration;
}

}  // namespace

TypedProblem<Sweep> sweep_problem(Operation operation, Cell cell, int degree) {
  return sweep_family(operation).problem_with({static_cast<int>(cell), degree + 1});
}

TypedProblem<Sweep> direct_problem(Operation operation) {
  return sweep_problem(operation, Cell::kSkewed, -1);
}

const FunctorFamilyOf<kernel::listing::Functors>& listing_family() {
  static const auto& instance =
      FunctorFamilyOf<kernel::listing::Functors>::make<FunctorFamily::Kernels::kOne>(
          "gaussians/listing");
  return instance;
}

}  // namespace smmforge::gaussians
