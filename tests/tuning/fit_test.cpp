#include "tuning/fit/fit.hpp"

#include <rapidcheck.h>

#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/smm/gpu.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/data/array.hpp"
#include "tuning/data/synthetic.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

// An imagined GPU, on which merging pays for a small k only, and the fewest warps are best.
double imagined_seconds(const Variant& variant) {
  const smm::Tuning t = smm::gpu_tunables().tuning(variant.config);
  const smm::Shape shape = smm::Shape::of(variant.problem);
  return 1e-9 * shape.flops() * ((t.merge != 0) == (shape.k < 20) ? 1 : 1.3) *
         (1 + 0.02 * t.warps() * t.occupancy);
}

bool is_staged(const Variant& variant) {
  return smm::gpu_tunables().tuning(variant.config).load != smm::Load::kDirect;
}

// Times that follow nothing that a model can see.
double noisy_seconds(const Variant& variant) {
  uint64_t seed = smm::Shape::of(variant.problem).k;
  for (const int value : variant.config) seed = random_at(seed, value);
  return imagined_seconds(variant) * (1 + static_cast<double>(seed % 1000) / 100);
}

struct Fitting : testing::Test {
  void try_at_random(const smm::Shape& shape, size_t count, const char* db = "smmforge.db",
                     double (*seconds)(const Variant&) = imagined_seconds) const {
    Store store(folder / db, Store::Mode::kWrite);
    const Problem problem = shape.problem();
    std::vector<Config> configs = legal_configs(problem, gpu);
    Random(shape.k).shuffle(configs);
    configs[0] = smm::family().heuristic(problem, CallSize::kLong, gpu);
    Record subject = record_of({problem, configs[0]}, CallSize::kLong, gpu);
    subject.params.clear();
    if (of_older_templates) subject.templates = "0123456789ab";
    const int64_t search = store.open_search(subject).id;
    for (const Config& config : std::span(configs).first(count))
      store.add(search,
                {spell_config({problem, config}, gpu), Status::kOk, seconds({problem, config})});
    store.add(search, {"colour=3", Status::kOk, 1e-12});
  }

  Outcome fit_eight_shapes() const {
    for (const int k : {3, 7, 11, 16, 24, 27, 31, 40}) try_at_random({5 + k % 9, 13, k}, 30);
    return run("smmforge fit -o model.json", folder);
  }

  Choice choice_for(const Problem& problem, const DeviceInfo& device) const {
    return Catalogue({.params = {folder / "model.json"}, .shipped_params = false})
        .choose(problem, CallSize::kLong, device);
  }

  bool follows_the_rule(const Problem& problem, const DeviceInfo& device) const {
    return choice_for(problem, device).variant.config ==
           problem.family->heuristic(problem, CallSize::kLong, device);
  }

  DeviceInfo gpu = gpu_of_arch(90);
  bool of_older_templates = false;
  const std::filesystem::path folder = scratch_folder();
};

TEST_F(Fitting, FindsTheBestForShapesThatItHasNotSeen) {
  const Outcome outcome = fit_eight_shapes();
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("of 8 problems"), HasSubstr("on problems left out"),
                                 HasSubstr("trust: only near these shapes")));
  for (const int k : {9, 35}) {
    const Problem problem = smm::Shape{9, 14, k}.problem();
    double best = HUGE_VAL;
    for (const Config& config : legal_configs(problem, gpu))
      best = std::min(best, imagined_seconds({problem, config}));
    EXPECT_LT(imagined_seconds(choice_for(problem, gpu).variant), 1.02 * best) << k;
    EXPECT_FALSE(follows_the_rule(problem, gpu));
  }
  const Fit fit = Fit::all_in(Store(folder / "smmforge.db", Store::Mode::kRead)).at(0);
  EXPECT_GT(fit.model_speed().mean, 0.95);
  EXPECT_LT(fit.rule_speed().mean, 0.9);
  EXPECT_THAT(run("smmforge report", folder).out, HasSubstr("Predicted against measured"));
}

TEST_F(Fitting, ManyTrialsGiveNetworksThatRankUnseenShapesByThemselves) {
  for (int k = 3; k < 43; ++k) try_at_random({5 + k % 9, 13, k}, 30);
  ASSERT_EQ(run("smmforge fit -o model.json", folder).status, 0);
  CostModel model = model_in(read_records(folder / "model.json").at(0));
  ASSERT_FALSE(model.networks.empty());
  model.trees.clear();
  for (const int k : {9, 35}) {
    const Problem problem = smm::Shape{9, 14, k}.problem();
    const auto seconds = [&](const Config& config) { return imagined_seconds({problem, config}); };
    const Estimate cost = model.estimate(problem, CallSize::kLong, gpu);
    const std::vector<Config> configs = legal_configs(problem, gpu);
    const double best = seconds(std::ranges::min(configs, {}, seconds));
    EXPECT_LT(seconds(std::ranges::min(configs, {}, cost)), 1.05 * best) << k;
    EXPECT_LT(seconds(choice_for(problem, gpu).variant.config), 1.02 * best) << k;
  }
}

TEST_F(Fitting, LeavesOtherTypesFamiliesAndArchitecturesToTheRule) {
  fit_eight_shapes();
  EXPECT_TRUE(follows_the_rule(smm::Shape{9, 14, 9, Type::kC128}.problem(), gpu));
  EXPECT_TRUE(follows_the_rule(patch::Shape{2, 2, 3}.problem(), gpu));
  EXPECT_TRUE(follows_the_rule(smm::Shape{9, 14, 9}.problem(), gpu_of_arch(80)));
  DeviceInfo sibling = gpu;
  sibling.name = "H200";
  EXPECT_FALSE(follows_the_rule(smm::Shape{9, 14, 9}.problem(), sibling));
}

TEST_F(Fitting, PoolsTheGpusOfAnArchitectureOnlyIfAsked) {
  for (const int k : {3, 7, 11, 16, 24, 27, 31, 40}) {
    gpu.name = k % 4 == 3 ? "H100" : "H200";
    try_at_random({5 + k % 9, 13, k}, 30);
  }
  EXPECT_EQ(Fit::all_in(Store(folder / "smmforge.db", Store::Mode::kRead)).size(), 2);
  EXPECT_THAT(run("smmforge fit --by-architecture -o model.json", folder).out,
              HasSubstr("smm on sm_90: 240 trials of 8 problems"));
  EXPECT_EQ(read_records(folder / "model.json").size(), 1);
  gpu.name = "GH200";
  EXPECT_FALSE(follows_the_rule(smm::Shape{9, 14, 9}.problem(), gpu));
}

TEST_F(Fitting, LearnsFromOlderTemplatesWhatStillHolds) {
  // Today's trials have no k over 20. In the older ones, staged loads were far faster than now.
  for (int k = 3; k < 20; ++k) {
    try_at_random({5 + k % 9, 13, k}, 60, "smmforge.db", [](const Variant& variant) {
      return imagined_seconds(variant) * (is_staged(variant) ? 1.4 : 1);
    });
  }
  of_older_templates = true;
  for (int k = 3; k < 43; ++k) {
    try_at_random({5 + k % 9, 13, k}, 60, "smmforge.db", [](const Variant& variant) {
      return imagined_seconds(variant) * (is_staged(variant) ? 0.6 : 1);
    });
  }
  EXPECT_THAT(run("smmforge fit -o model.json", folder).out,
              AllOf(HasSubstr("of 17 problems\n"), HasSubstr("trials of older templates")));
  const auto chosen = [&](int k) {
    return choice_for(smm::Shape{9, 14, k}.problem(), gpu).variant;
  };
  EXPECT_FALSE(is_staged(chosen(9)));
  EXPECT_EQ(smm::gpu_tunables().tuning(chosen(9).config).merge, 1);
  EXPECT_EQ(smm::gpu_tunables().tuning(chosen(35).config).merge, 0);
}

TEST_F(Fitting, ChoosesOnlyWhatIsLegal) {
  fit_eight_shapes();
  const CostModel model = model_in(read_records(folder / "model.json").at(0));
  EXPECT_TRUE(rc::check([&] {
    const auto side = [] {
      return *rc::gen::oneOf(rc::gen::inRange(1, 140), rc::gen::inRange(1, 32769));
    };
    const Problem problem = smm::Shape{side(), side(), side()}.problem();
    const Config config = model.choose(problem, *rc::gen::elementOf(kCallSizes), gpu).value();
    RC_ASSERT(objection({problem, config}, gpu).value_or("") == "");
  }));
}

TEST_F(Fitting, KeepsTheRecordsOfItsFileAndIsKeptByTheTuner) {
  ASSERT_EQ(
      run("smmforge tune 3x3x3 --trials 2 --budget 3s --db cpu.db -o model.json", folder).status,
      0);
  const std::vector<Record> tuned = read_records(folder / "model.json");
  fit_eight_shapes();
  run("smmforge fit -o model.json", folder);
  std::vector<Record> both = read_records(folder / "model.json");
  ASSERT_EQ(both.size(), tuned.size() + 1);
  const Record model = both.back();
  both.pop_back();
  EXPECT_EQ(both, tuned);
  run("smmforge tune 4x4x4 --trials 2 --budget 3s --db cpu.db -o model.json", folder);
  EXPECT_THAT(read_records(folder / "model.json"), testing::Contains(model));
  EXPECT_THAT(run("SMMFORGE_PARAMS=model.json smmforge info", folder).out,
              HasSubstr("1 of them models"));
}

TEST_F(Fitting, SaysWhenThereIsTooLittleToJudgeOrToFit) {
  run("echo '{\"format\": 1, \"records\": []}' >p.json; smmforge db import p.json", folder);
  EXPECT_THAT(run("smmforge fit -o model.json", folder).err,
              HasSubstr("run `smmforge tune` first"));
  try_at_random({5, 5, 5}, 12);
  EXPECT_THAT(run("smmforge fit -o model.json", folder).out, HasSubstr("trust: untested"));
}

TEST_F(Fitting, AFewTrialsReplaceNoGoodModel) {
  fit_eight_shapes();
  const std::string good = contents_of(folder / "model.json");
  ASSERT_THAT(good, HasSubstr("trees"));
  try_at_random({5, 5, 5}, 12, "one.db");
  for (const int k : {9, 35}) try_at_random({9, 14, k}, 12, "two.db");
  for (const int k : {4, 19, 33}) try_at_random({7, 14, k}, 12, "noise.db", noisy_seconds);
  for (const char* db : {"one.db", "two.db", "noise.db"}) {
    const Outcome outcome = run(text("smmforge fit --db {} -o model.json", db), folder);
    EXPECT_THAT(outcome.out, HasSubstr("this model is not written")) << db;
    EXPECT_TRUE(contents_of(folder / "model.json") == good) << db;
  }
}

// On this GPU the built-in model is exactly right.
double built_in_seconds(const Variant& variant) {
  static const Catalogue catalogue(Settings{});
  return std::exp(
      catalogue.estimate(variant.problem, CallSize::kLong, gpu_of_arch(90))(variant.config));
}

TEST_F(Fitting, AModelThatLosesToTheBuiltInOneIsNotWritten) {
  for (const int k : {3, 7, 11, 16, 24, 27})
    try_at_random({5 + k % 9, 13, k}, 30, "smmforge.db", built_in_seconds);
  EXPECT_THAT(run("smmforge fit -o model.json", folder).out,
              AllOf(HasSubstr("built-in sm_90.json has 100.0%"), HasSubstr("not written")));
  EXPECT_THAT(read_records(folder / "model.json"), testing::IsEmpty());
}

TEST_F(Fitting, MoreTrialsReplaceTheModelOfTheFirstOnes) {
  fit_eight_shapes();
  try_at_random({6, 13, 5}, 30);
  const Outcome outcome = run("smmforge fit -o model.json", folder);
  EXPECT_THAT(outcome.out, HasSubstr("on 1 searches"));
  EXPECT_THAT(read_records(folder / "model.json").at(0).workload, HasSubstr("of 9 problems"))
      << outcome.out;
}

TEST_F(Fitting, AModelOfOneTypeDoesNotReplaceThatOfAnother) {
  for (const int k : {3, 7, 11, 16, 24, 27, 31, 40})
    try_at_random({5 + k % 9, 13, k, Type::kF32}, 30, "floats.db");
  run("smmforge fit --db floats.db -o model.json", folder);
  EXPECT_THAT(fit_eight_shapes().out, HasSubstr("also covers f32"));
  EXPECT_TRUE(model_in(read_records(folder / "model.json").at(0)).has_seen("f32"));
}

TEST_F(Fitting, TakesACpusTrials) {
  const Outcome outcome =
      run("smmforge tune 4x4x4 9x5x7 --pattern short --trials 12 --budget 3s >&2; smmforge fit -o "
          "m.json;"
          "SMMFORGE_PARAMS=m.json smmforge bench 6x6x6 --pattern short >&2",
          folder);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("smm on CPU"), HasSubstr("trust: ")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("ignoring")));
}

TEST_F(Fitting, ADamagedModelIsNamedAndTheRuleServes) {
  fit_eight_shapes();
  const Record whole = read_records(folder / "model.json").at(0);
  const auto with = [&](size_t param, const char* value) {
    Record record = whole;
    record.params.at(param).second = value;
    return record;
  };
  EXPECT_THAT([&] { model_in(with(2, "0 1.5 : 1")); }, fails_with("a leaf for each answer"));
  EXPECT_THAT([&] { model_in(with(2, "999 1.5 : 1 2")); }, fails_with("asks for feature 999"));
  EXPECT_THAT([&] { model_in(with(2, "-1 1.5 : 1 2")); }, fails_with("asks for feature -1"));
  EXPECT_THAT([&] { model_in(with(2, "0 x : 1 2")); }, fails_with("'x' for a number"));
  const auto with_networks = [&](const std::vector<std::string>& networks) {
    Record record = whole;
    record.params.emplace_back("networks", joined(networks, ";"));
    return model_in(record);
  };
  EXPECT_THAT([&] { with_networks({"1 2 3"}); }, fails_with("has 3 weights, but needs"));
  EXPECT_THAT([&] { with_networks({"1 nan"}); }, fails_with("'nan' for a number"));
  EXPECT_THAT([&] { with_networks(std::vector<std::string>(17, "1")); },
              fails_with("more than 16 networks"));
  Record older = with(1, "m n");
  older.params.at(2).second = "0 1.5 : 1 2";
  for (const Record& record : {older, with(2, ":")}) {
    write_output(folder / "model.json", format_records({&record, 1}));
    EXPECT_TRUE(follows_the_rule(smm::Shape{9, 14, 9}.problem(), gpu));
  }
}

}  // namespace
}  // namespace smmforge::test
