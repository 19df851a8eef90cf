// The family that goes between blocks and the tasks' polynomials.
#include "generator/cpu/thread_pool.hpp"
#include "generator/gaussians/family.hpp"

namespace smmforge::gaussians {
namespace {

using kernel::expansion::Arguments;
using kernel::expansion::Scratch;

constexpr auto kMomentumNames = std::to_array<std::string_view>({"s", "p", "d", "f", "g", "h"});
static_assert(kMomentumNames.size() == kMostL + 1);
constexpr std::array<Field, 2> kExpansionFields{
    {{"operation", kOperationNames}, {"l", kMomentumNames}}};

constexpr std::array<int, kMostL + 1> kScratchBytes{sizeof(Scratch<0>), sizeof(Scratch<1>),
                                                    sizeof(Scratch<2>), sizeof(Scratch<3>),
                                                    sizeof(Scratch<4>), sizeof(Scratch<5>)};

struct OneLane : CpuLanes {
  static void sync() {}
  static void add(double* target, double value) { *target += value; }
};

class ExpansionFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "expansion"; }
  std::span<const Field> fields() const override { return kExpansionFields; }

  Variant generic(const Problem& problem, const DeviceInfo& /*device*/) const override {
    return {problem_with({problem.values[0], std::max(problem.values[1], kUsualL)})};
  }

  // A task waits mostly for loads, so registers are traded for warps.
  Program program(const Variant& variant) const override {
    const int l = variant.problem.values[1];
    const std::string function =
        text("transform_tasks<{}, {}, {}>", l, warps(variant), contracts(variant));
    return make_program("gaussians/expansion", function, warps(variant) * kernel::kWarpSize,
                        warps(variant) * kScratchBytes.at(l),
                        l < kUsualL    ? 14
                        : l == kUsualL ? 10
                                       : 1);
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    return {kernel::ceil_div(args.system.count, warps(variant))};
  }

  // One thread has all tasks of a block, and only one adds up forces, so the order of every sum is
  // fixed.
  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    constexpr double kTasksPerThread = 200;
    pool.run(args.forces != nullptr ? 1 : args.system.count / kTasksPerThread,
             [&](int part, int parts) {
               const auto scratch = std::make_unique<Scratch<kMostL>>();
               for (int task = 0; task < args.system.count; ++task) {
                 constexpr uint64_t kScatter = 0x9e3779b97f4a7c15;
                 const auto owner =
                     static_cast<int>((args.system.tasks[task].block * kScatter >> 32) % parts);
                 if (owner != part || args.system.gaussians[task].radius < 0) continue;
                 kernel::expansion::Pair<kMostL, OneLane> pair(args, task, *scratch, {});
                 contracts(variant) ? pair.contract() : pair.expand();
               }
             });
  }

 private:
  static int warps(const Variant& variant) { return variant.problem.values[1] <= kUsualL ? 2 : 1; }

  static bool contracts(const Variant& variant) {
    return static_cast<Operation>(variant.problem.values[0]) == Operation::kIntegrate;
  }
};

}  // namespace

TypedProblem<Arguments> expansion_problem(Operation operation, int most_l) {
  static const auto& family = *new ExpansionFamily;
  return family.problem_with({static_cast<int>(operation), most_l});
}

}  // namespace smmforge::gaussians
