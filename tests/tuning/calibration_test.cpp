// The way from a GPU to its parameters: the scripts, and the trials that are kept in params/.
#include <cmath>

#include "generator/core/words.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/smm/family.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/fit/fit.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

TEST(ShippedTrials, GiveModelsThatBeatTheRuleAndTheBuiltInOneOfRoutes) {
  const std::filesystem::path folder = scratch_folder();
  ASSERT_EQ(
      run("gzip -d <'" SMMFORGE_SOURCE_DIR "/params/sm_90-trials.db.gz' >t.db", folder).status, 0);
  const std::vector<Fit> fits =
      Fit::all_in(Store(folder / "t.db", Store::Mode::kRead), usable_cores(), nullptr, true);
  for (const Fit& fit : fits) {
    EXPECT_GT(fit.model_speed().mean, 0.95) << fit.record().workload;
    EXPECT_GT(fit.model_speed().mean, fit.rule_speed().mean + 0.05) << fit.record().workload;
  }
  const auto routes = std::ranges::find(
      fits, kRoutes, [](const Fit& fit) { return fit.evidence().front().subject.family; });
  ASSERT_NE(routes, fits.end());
  const CostModel refitted = model_in(routes->record());
  const Catalogue catalogue(Settings{});
  const CostModel* const built_in = catalogue.route_model(gpu_of_arch(90));
  ASSERT_NE(built_in, nullptr);
  ASSERT_EQ(built_in->features, refitted.features);
  // Another processor's rounding may choose other splits.
  double apart = 0;
  for (const Evidence& each : routes->evidence()) {
    for (const Sample& sample : each.samples)
      apart += std::abs(built_in->cost(sample.features) - refitted.cost(sample.features));
  }
  EXPECT_LT(apart / static_cast<double>(routes->trials()), 0.02);
}

TEST(ShippedModels, KnowEveryClassOfFills) {
  const Catalogue catalogue(Settings{});
  using enum patch::Fill;
  for (const patch::Fill fill : {kLow, kHalf, kHigh, kLowHigh, kHighLow}) {
    const Problem problem = patch::Shape{.fill = fill}.problem();
    EXPECT_TRUE(catalogue.estimate(problem, CallSize::kLong, gpu_of_arch(90))) << describe(problem);
  }
}

TEST(ShippedModels, ChooseForTheKernelsInEveryType) {
  const Catalogue catalogue(Settings{});
  const DeviceInfo gpu = gpu_of_arch(90);
  const auto leaves_the_rule = [&](const Problem& problem) {
    return catalogue.untuned(problem, CallSize::kLong, gpu) !=
           problem.family->heuristic(problem, CallSize::kLong, gpu);
  };
  for (const Type type : kTypes) {
    bool stacks = false;
    bool patches = false;
    for (int size = 1; size <= 3; ++size) {
      stacks |= leaves_the_rule(smm::Shape{23 * size, 12, 99, type}.problem());
      patches |= leaves_the_rule(patch::Shape{size, 1, size, type}.problem());
    }
    EXPECT_TRUE(stacks) << name_of(type);
    EXPECT_TRUE(patches) << name_of(type);
  }
}

TEST(ShippedModels, EstimateForTheTunerOnlyWhatTheyCover) {
  const Catalogue catalogue(Settings{});
  const DeviceInfo gpu = gpu_of_arch(90);
  const Problem problem = smm::Shape{69, 12, 99}.problem();
  const Estimate estimate = catalogue.estimate(problem, CallSize::kLong, gpu);
  ASSERT_TRUE(estimate);
  EXPECT_LT(estimate(catalogue.untuned(problem, CallSize::kLong, gpu)),
            estimate(problem.family->heuristic(problem, CallSize::kLong, gpu)));
  EXPECT_FALSE(catalogue.estimate(problem, CallSize::kLong, gpu_of_arch(80)));
  EXPECT_FALSE(catalogue.estimate(smm::Shape{}.problem(), CallSize::kLong, gpu));
}

// The command is replaced by one that notes its arguments and the models that it was given.
struct Calibrate : testing::Test {
  Outcome calibrate(const std::string& arguments, const char* script = "calibrate.sh") const {
    return run(text("printf '#!/bin/sh\\necho 8' >{0}/nproc; chmod +x {0}/*; "
                    "PATH={0}:$PATH '" SMMFORGE_SOURCE_DIR "/tools/{1}' {2}",
                    command.parent_path().string(), script, arguments),
               folder);
  }

  const std::filesystem::path folder = scratch_folder();
  const std::filesystem::path command = file_with("smmforge", R"(#!/bin/bash
echo "$* given=$SMMFORGE_PARAMS" >>calls
[[ $1 == db ]] || touch "${!#}"
)");
};

TEST_F(Calibrate, CoversEveryTypeAndModelWithinItsTime) {
  const Outcome outcome =
      run("smmforge calibrate 'my gpu' --budget 500 --threads 8 --dry-run", folder);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* words : {"--type f32", "--type c64", "--type c128", "--family patch",
                            "--family runs", "--b-layout normal", "DETERMINISTIC", "--routes"})
    EXPECT_THAT(outcome.out, HasSubstr(words));
  int seconds = 0;
  int fits = 0;
  for (const std::string_view line : split(outcome.out, "\n")) {
    const auto words = split(line);
    const auto budget = std::ranges::find(words, "--budget");
    fits += words[1] == "fit" ? 1 : 0;
    if (budget != words.end()) seconds += parse_number<int>(budget[1]).value_or(1000);
  }
  EXPECT_EQ(fits, 3);
  constexpr int kLanes = 3;
  EXPECT_THAT(seconds / kLanes, testing::AllOf(testing::Ge(400), testing::Le(500)));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(Calibrate, TheScriptPassesItsArgumentsOn) {
  ASSERT_EQ(calibrate("'my gpu' 500").status, 0);
  EXPECT_THAT(contents_of(folder / "calls"), HasSubstr("calibrate --budget 500 -- my gpu"));
}

TEST_F(Calibrate, TheBuiltInRecordsAreTunedOnStackFilesOfAnyName) {
  const std::filesystem::path stack = file_with("it's $HOME; a.stack", "");
  std::filesystem::create_symlink(stack, folder / "link");
  const Outcome outcome = calibrate("out link", "tune_built_in.sh");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(contents_of(folder / "out" / "calls"),
              AllOf(HasSubstr(" " + canonical(stack).string() + " 23x23x23 "),
                    HasSubstr("--type c64"), HasSubstr("db export")));
  EXPECT_THAT(calibrate("other absent.stack", "tune_built_in.sh").err, HasSubstr("absent.stack"));
  EXPECT_FALSE(exists(folder / "other"));
}

TEST_F(Calibrate, RefusesATimeThatIsNoneOrTooShort) {
  for (const char* arguments : {"", "out --budget 5", "out --budget soon", "out 60"})
    EXPECT_EQ(run(text("smmforge calibrate {}", arguments), folder).status, 2) << arguments;
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

}  // namespace
}  // namespace smmforge::test
