#include <rapidcheck.h>

#include "generator/core/error.hpp"
#include "generator/families.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/smm/family.hpp"
#include "generator/transpose/family.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

int any_side() {
  return *rc::gen::resize(100, rc::gen::oneOf(rc::gen::inRange(1, 34), rc::gen::inRange(1, 140),
                                              rc::gen::inRange(1, smm::kLargestSide + 1)));
}

// Random sides miss the few counts of tiles that no usual cut suits, such as five by one.
TEST(Heuristic, IsLegalForEveryCountOfTiles) {
  const auto check = [](const smm::Shape& shape) {
    const Problem problem = shape.problem();
    for (const DeviceInfo& device : {gpu_of_arch(75), gpu_of_arch(86), gpu_of_arch(90)}) {
      for (const CallSize call_size : kCallSizes) {
        const Variant variant{problem, problem.family->heuristic(problem, call_size, device)};
        EXPECT_EQ(objection(variant, device).value_or(""), "")
            << describe(problem) << " on " << device.name;
      }
    }
  };
  for (int m = 5; m < 144; m += 8) {
    for (int n = 7; n < 144; n += 8) {
      for (const Type type : kTypes) {
        for (const smm::Sum sum : {smm::Sum::kAtomic, smm::Sum::kOrdered, smm::Sum::kRuns}) {
          check({m, n, 3, type, true, sum});
          check({m, n, 90, type, false, sum});
        }
      }
    }
  }
}

// Masked pieces have no record or model, and so depend on the rule.
TEST(Heuristic, IsLegalForEveryMaskedPiece) {
  for (const int arch : {80, 86, 90}) {
    const DeviceInfo device = gpu_of_arch(arch);
    for (const Type type : kTypes) {
      const int most = patch::most_units(type);
      for (int both = 0; both < most * most; ++both) {
        const Problem problem =
            patch::Shape{1 + both % most, 1 + both / most, 0, type, patch::Fill::kHalf, true}
                .problem();
        const Variant variant{problem, problem.family->heuristic(problem, CallSize::kLong, device)};
        EXPECT_EQ(objection(variant, device).value_or(""), "")
            << describe(problem) << " on sm_" << arch;
      }
    }
  }
}

TEST(Heuristic, IsLegalForAnyShapeOnAnyDevice) {
  EXPECT_TRUE(rc::check([] {
    const Type type = *rc::gen::elementOf(kTypes);
    const std::array sides{any_side(), any_side(), any_side()};
    const smm::Shape shape{
        sides[0],
        sides[1],
        sides[2],
        type,
        *rc::gen::arbitrary<bool>(),
        *rc::gen::element(smm::Sum::kAtomic, smm::Sum::kOrdered, smm::Sum::kRuns)};
    for (const Problem& problem :
         std::array<Problem, 2>{shape.problem(), transpose::problem(shape.m, shape.n, type)}) {
      for (const int arch : {0, 60, 70, 75, 80, 86, 90, 100, 120}) {
        const DeviceInfo device = arch == 0 ? host_cpu() : gpu_of_arch(arch);
        RC_LOG() << describe(problem) << " on " << device.name << "\n";
        RC_ASSERT(objection(problem.family->generic(problem, device), device).value_or("") == "");
        for (const CallSize call_size : kCallSizes) {
          const Variant variant{problem, problem.family->heuristic(problem, call_size, device)};
          RC_ASSERT(objection(variant, device).value_or("") == "");
        }
      }
    }
  }));
}

TEST(Heuristic, IsLegalForTheSamplesOfEveryFamily) {
  for (const RegisteredFamily& each : registered_families()) {
    for (const Problem& problem : each.samples) {
      EXPECT_EQ(problem.family, &each.family()) << describe(problem);
      // A generic kernel is never tuned, so its configuration need not be one that is offered.
      if (has_sizes(each.samples.front()) && !has_sizes(problem)) continue;
      for (const DeviceInfo& device : {gpu_of_arch(80), gpu_of_arch(90), gpu_of_arch(120)}) {
        const Variant variant{problem, problem.family->heuristic(problem, CallSize::kLong, device)};
        EXPECT_EQ(objection(variant, device).value_or(""), "")
            << describe(problem) << " on " << device.name;
      }
    }
  }
}

struct Parameters : testing::Test {
  DeviceInfo device = gpu_of_arch(90);
  Problem problem = smm::Shape{23, 23, 23}.problem();
  Variant variant{problem, smm::family().heuristic(problem, CallSize::kLong, device)};
};

TEST_F(Parameters, ReadBackAsTheyAreSpelt) {
  EXPECT_EQ(parse_config(spell_config(variant, device), {problem}, device), variant.config);
}

TEST_F(Parameters, AreRefusedWithTheReason) {
  const auto parsing = [&](const char* words) {
    return [=, this] { parse_config(words, variant, device); };
  };
  EXPECT_THAT(parsing("colour=2"), fails_with("'colour' is no tunable"));
  EXPECT_THAT(parsing("math=;exit"), fails_with("';exit' is no value for math"));
  EXPECT_THAT(parsing("tile_m=9"), fails_with("tile_m=9 is not one of 1 2 3"));
  device = gpu_of_arch(75);
  EXPECT_THAT(parsing(""), fails_with("math=mma16 is not one of fma"));
}

TEST(Distance, TellsAShapeFromItsMirrorImageAndOneTypeFromAnother) {
  const auto from_4x32 = [](smm::Shape other) {
    return smm::family().distance(smm::Shape{4, 32, 8}.problem(), other.problem());
  };
  EXPECT_EQ(from_4x32({4, 32, 8}), 0);
  EXPECT_LT(from_4x32({5, 32, 8}), from_4x32({32, 4, 8}));
  EXPECT_EQ(from_4x32({4, 32, 8, Type::kF32}), std::numeric_limits<double>::infinity());
}

}  // namespace
}  // namespace smmforge::test
