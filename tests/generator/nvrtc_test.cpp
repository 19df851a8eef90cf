// The real NVRTC, which needs no GPU, compiles every template.
#include "runtime/core/jit/nvrtc.hpp"

#include <set>

#include "generator/batch/family.hpp"
#include "generator/coo/family.hpp"
#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/elementwise/family.hpp"
#include "generator/hll/family.hpp"
#include "generator/norms/family.hpp"
#include "generator/probe/family.hpp"
#include "generator/product/blockwise/family.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/scan/family.hpp"
#include "generator/smm/gpu.hpp"
#include "generator/sort_stack/family.hpp"
#include "generator/transpose/family.hpp"
#include "runtime/ops/product/routes.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/workloads/pencil_workload.hpp"

namespace smmforge::test {
namespace {

std::vector<Problem> sample_problems() {
  std::vector<Problem> problems{smm::Shape{23, 23, 23}.problem(),
                                smm::Shape{5, 5, 5, Type::kF32, true, smm::Sum::kOrdered}.problem(),
                                smm::Shape{45, 45, 45}.problem(),
                                smm::Shape{96, 96, 96, Type::kC128, false}.problem(),
                                smm::Shape{.type = Type::kC64}.problem(),
                                transpose::problem(80, 80, Type::kF64),
                                transpose::problem(0, 0, Type::kC128),
                                norms::problem(Type::kC64),
                                batch::problem(23, 23, 23, Type::kF64),
                                probe::problem(Type::kF64),
                                patch::Shape{3, 3, 6}.problem(),
                                patch::Shape{1, 2, 0, Type::kC64}.problem()};
  append_steps(problems, sort_stack::family(), coo::family());
  for (const auto& more : {ops::product::common_problems(Type::kF64, true),
                           elementwise::family().problems(Type::kC64)})
    std::ranges::copy(more, std::back_inserter(problems));
  for (const char* task : {"x2yz", "sum_yz", "axpby", "dot_z", "halo_x"}) {
    problems.push_back(pencil_task(task).problem(pencil_grid({8, 8, 8}, 32, {}, Type::kF32)));
  }
  problems.push_back(pencil::problem(pencil::Operation::kTotal, {}, Type::kF64));
  for (const auto operation : {hll::Operation::kMultiply, hll::Operation::kSumPieces,
                               hll::Operation::kFill, hll::Operation::kMultiplyColumns}) {
    problems.push_back(hll::problem(operation, Type::kC128));
  }
  problems.push_back(hll::problem(hll::Operation::kMultiply, Type::kC128, hll::Rows::kUneven));
  return problems;
}

Program heuristic_program(const Problem& problem, int arch) {
  return problem.family->program(
      {problem, problem.family->heuristic(problem, CallSize::kLong, gpu_of_arch(arch))});
}

using EveryTemplate = testing::TestWithParam<int>;

TEST_P(EveryTemplate, Compiles) {
  const int arch = GetParam();
  if (std::ranges::count(Nvrtc::get().archs(), arch) == 0) GTEST_SKIP() << "this NVRTC is too old";
  std::string used;
  std::set<std::string> sources;
  for (const Problem& problem : sample_problems()) {
    sources.insert(heuristic_program(problem, arch).source);
    if (arch == 90)
      sources.insert(
          problem.family->program(problem.family->generic(problem, gpu_of_arch(arch))).source);
  }
  for (const std::string& source : sources) {
    EXPECT_THAT(Nvrtc::get().compile(source, {arch}), testing::StartsWith("\177ELF"));
    used += self_contained(source);
  }
  for (const TemplateFile& file : template_files()) {
    const std::string_view whole = file.text;
    const std::string_view end = whole.substr(whole.size() - 150);
    EXPECT_NE(used.find(end.substr(end.rfind('"') + 1)), std::string::npos) << file.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, EveryTemplate, testing::Values(75, 80, 90, 120),
                         testing::PrintToStringParamName());

// The shim has no registers to run out of.
TEST(FewestRegisters, StillAssembleOnSm90) {
  const DeviceInfo device = gpu_of_arch(90);
  std::vector<Problem> problems{smm::Shape{13, 5, 5}.problem(), patch::Shape{2, 1, 2}.problem()};
  for (const int m : {8, 16, 24}) {
    for (const int n : {8, 16}) problems.push_back(blockwise::problem(m, n, Type::kF64));
  }
  for (const Problem& problem : problems) {
    const auto threads_at_once = [&](const Config& config) {
      const Program program = problem.family->program({problem, config});
      const std::vector<Tunable> tunables = problem.family->tunables(problem, device);
      const auto occupancy = std::ranges::find(tunables, "occupancy",
                                               [](const Tunable& each) { return each.field.name; });
      return std::pair(config[0], program.threads * config.at(occupancy - tunables.begin()));
    };
    const Variant most{problem,
                       std::ranges::max(legal_configs(problem, device), {}, threads_at_once)};
    EXPECT_NO_THROW(Nvrtc::get().compile(problem.family->program(most).source, {90}))
        << describe(problem) << " with " << spell_config(most, device);
  }
}

TEST(BulkCopies, NameTheThreadBlocksOwnMemoryOnSm120) {
  if (Nvrtc::get().archs().back() < 120) GTEST_SKIP() << "this NVRTC is too old";
  const Program program = heuristic_program(patch::Shape{3, 3, 6}.problem(), 120);
  EXPECT_THAT(Nvrtc::get().compile(program.source, {120, true}),
              AllOf(testing::HasSubstr("bulk.shared::cta.global"),
                    Not(testing::HasSubstr("shared::cluster"))));
}

TEST(Instructions, AreThoseOfTheArchitecture) {
  const auto ptx = [](int arch) {
    return Nvrtc::get().compile(heuristic_program(smm::Shape{23, 23, 23}.problem(), arch).source,
                                {arch, true});
  };
  EXPECT_THAT(ptx(90), testing::HasSubstr("m16n8k4"));
  EXPECT_THAT(ptx(80), AllOf(testing::HasSubstr("m8n8k4"), Not(testing::HasSubstr("m16n8k4"))));
  EXPECT_THAT(ptx(75), AllOf(testing::HasSubstr("fma.rn.f64"), Not(testing::HasSubstr("mma."))));
}

}  // namespace
}  // namespace smmforge::test
