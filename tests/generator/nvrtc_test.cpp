// The real NVRTC, which needs no GPU, compiles every template.
#include "runtime/core/jit/nvrtc.hpp"

#include <set>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/families.hpp"
#include "generator/product/blockwise/family.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/smm/gpu.hpp"
#include "generator/user/family.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

std::vector<Problem> sample_problems() {
  std::vector<Problem> problems;
  for (const RegisteredFamily& each : registered_families())
    std::ranges::copy(each.samples, std::back_inserter(problems));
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
    if (std::string_view(file.name).starts_with("user/")) continue;  // tests/kernels has those.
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

// Each of these has 128 registers for a thread, and spills if its copies need addresses of their
// own.
TEST(StagedStacks, DoNotSpillWithOddCountsOfRows) {
  if (Nvrtc::get().version() != "13.0") GTEST_SKIP() << "other compilers use other registers";
  const user::Source strict{
      .entry = "smmforge_kernel",
      .options = {"--ptxas-options=--warn-on-spills", "--ptxas-options=--warning-as-error"}};
  const auto compile = [&](const smm::Shape& shape, smm::Tuning tuning) {
    std::tie(tuning.math, tuning.load, tuning.stages) =
        std::tuple(smm::Math::kMma16, smm::Load::kAsync, 2);
    Nvrtc::get().compile(smm::gpu_program(shape, tuning).source, {90}, &strict);
  };
  EXPECT_NO_THROW(
      compile({31, 31, 31, Type::kF64, true}, {.tile_m = 4, .tile_n = 4, .teams = 16, .depth = 4}));
  const smm::Tuning of_four{.tile_m = 4, .tile_n = 4, .warps_m = 2, .warps_n = 2, .depth = 4};
  EXPECT_NO_THROW(compile({63, 63, 63, Type::kF64, true}, of_four));
  EXPECT_NO_THROW(compile({113, 59, 109}, of_four));
  // The sums of this one alone need all of its registers.
  EXPECT_THAT(
      [&] {
        compile({63, 63, 63, Type::kC128}, of_four);
      },
      fails_with("spilled to local memory"));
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
