// The tuner on a family whose candidates misbehave on purpose.
#include "tuning/search/tuner.hpp"

#include <csignal>
#include <thread>

#include "generator/core/error.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/report/report.hpp"
#include "tuning/workloads/registry.hpp"

namespace smmforge::test {
namespace {

enum Planted {
  kPlain,
  kCrash,
  kHang,
  kSkipLastTile,
  kNothing,
  kThrow,
  kSpoilInput,
  kSluggish,
  kQuick
};
constexpr int kLength = 64;

struct Doubling {
  double* input;
  double* output;
};

struct PlantedFamily final : FamilyOf<Doubling> {
  Config heuristic(const Problem& /*problem*/, CallSize /*call_size*/,
                   const DeviceInfo& /*device*/) const override {
    return {kPlain};
  }
  std::string_view name() const override { return "planted"; }
  std::span<const Field> fields() const override { return {}; }
  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& /*device*/) const override {
    return {
        {{"kind"},
         {kPlain, kCrash, kHang, kSkipLastTile, kNothing, kThrow, kSpoilInput, kSluggish, kQuick}}};
  }
  Program program(const Variant& /*variant*/) const override { return {}; }
  Grid grid(const Variant& /*variant*/, Residency /*residency*/,
            const Doubling& /*args*/) const override {
    return {};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Doubling& args,
                  ThreadPool& /*pool*/) const override {
    const auto [input, output] = args;
    const int kind = variant.config[0];
    if (kind == kCrash) std::raise(SIGSEGV);
    if (kind == kHang) pause();
    if (kind == kThrow) fail(Code::kDeviceError, "<b>planted</b>'; DROP TABLE trials; --");
    if (kind == kSpoilInput) input[0] = 7;
    if (kind == kPlain || kind == kSluggish)
      std::this_thread::sleep_for(std::chrono::milliseconds(kind == kPlain ? 5 : 100));
    const int end = kind == kNothing ? 0 : (kind == kSkipLastTile ? kLength - 8 : kLength);
    for (int i = 0; i < end; ++i) output[i] = 2 * input[i];
  }
};

const PlantedFamily planted_family;

struct PlantedWorkload final : Workload {
  std::array<Array, 2> both{Array::of(Role::kInput, std::vector<double>(kLength, 1)),
                            Array::poisoned(kLength * sizeof(double))};
  double claimed_flops = kLength;

  Problem problem() const override { return {&planted_family}; }
  Type type() const override { return Type::kF64; }
  double flops() const override { return claimed_flops; }
  double bytes() const override { return 1e9; }
  std::span<const Array> arrays() const override { return both; }
  ParameterSource call(const ops::Context& context, Pointers arrays, Stream stream) const override {
    const Doubling args{.input = static_cast<double*>(arrays[0]),
                        .output = static_cast<double*>(arrays[1])};
    return context.backend->launch(planted_family.problem_with({}), args, stream);
  }
  double error(std::span<const Array> outputs) const override {
    return relative_error(outputs[0], type(),
                          Array::of(Role::kInput, std::vector<double>(kLength, 2)));
  }
};

struct PlantedTuning : testing::Test, TuneObserver {
  bool on_progress(size_t /*study*/, const std::deque<PartSearch>& parts) override {
    return parts.empty() || parts[0].trials() < stop_after;
  }
  void on_done(size_t /*study*/, const std::deque<PartSearch>& /*parts*/,
               const std::string& why) override {
    fault = why;
  }

  std::vector<Status> run_tuner() {
    tune(studies, Settings{}, machine, {StrategyKind::kExhaustive, in_seconds(19), SIZE_MAX, 3},
         store, *this);
    std::vector<Status> statuses;
    for (const Trial& trial : store.trials(1)) statuses.push_back(trial.status);
    return statuses;
  }

  Machine machine{BackendKind::kCpu, host_cpu(), "none"};
  std::vector<Study> studies = studies_for(
      {{"doubling", {&planted_family}, [] { return std::make_unique<PlantedWorkload>(); }}});
  Store store{scratch_folder() / "trials.db", Store::Mode::kWrite};
  size_t stop_after = SIZE_MAX;
  std::string fault;
};

TEST_F(PlantedTuning, StoresEachFaultAsItsOwnResultAndOnlyARightCandidateWins) {
  using enum Status;
  EXPECT_THAT(run_tuner(), testing::ElementsAre(kOk, kCrash, kTimeout, kWrongAnswer, kWrongAnswer,
                                                kLaunchError, kWrongAnswer, kSlow, kOk));
  EXPECT_EQ(spelt(store.records().at(0).params), "kind=8");
  EXPECT_THAT(html_report(store),
              AllOf(testing::HasSubstr("&#60;b&#62;planted"), Not(testing::HasSubstr("<b>"))));
}

TEST_F(PlantedTuning, KeepsItsTrialsButNoWinnerWhenStoppedAndResumes) {
  stop_after = 2;
  EXPECT_EQ(run_tuner().size(), 2U);
  EXPECT_THAT(store.records(), testing::IsEmpty());
  const double first = store.trials(1).at(0).seconds;
  stop_after = SIZE_MAX;
  EXPECT_EQ(run_tuner().size(), 9U);
  EXPECT_EQ(store.trials(1).at(0).seconds, first);
  EXPECT_EQ(spelt(store.records().at(0).params), "kind=8");
}

TEST_F(PlantedTuning, ATrialAfterTheFinalsCallsForNewOnes) {
  const auto open = [&](size_t trials) {
    return PartSearch(store, Catalogue(Settings{}), machine, studies[0].problem,
                      studies[0].parts[0], StrategyKind::kExhaustive, trials);
  };
  PartSearch first = open(1);
  first.hear(first.propose().value(), {Status::kOk, {2.0}});
  ASSERT_FALSE(first.propose());
  first.conclude({Status::kOk, {2.0}});
  PartSearch killed = open(2);
  EXPECT_TRUE(killed.tuned_before());
  killed.hear(killed.propose().value(), {Status::kOk, {1.0}});
  EXPECT_EQ(open(2).finalists().size(), 2U);
}

TEST_F(PlantedTuning, TellsOfAWorkloadThatCannotBeMade) {
  studies[0].parts[0].cases[0].make = []() -> std::unique_ptr<Workload> { refuse("too large"); };
  EXPECT_TRUE(run_tuner().empty());
  EXPECT_EQ(fault, "too large");
}

TEST_F(PlantedTuning, ATimeThatBeatsTheRoofIsNoRecord) {
  stop_after = 1;
  studies[0].parts[0].cases[0].make = [] {
    auto workload = std::make_unique<PlantedWorkload>();
    workload->claimed_flops = 1e20;
    return workload;
  };
  EXPECT_THAT(run_tuner(), testing::ElementsAre(Status::kBadTime));
  EXPECT_THAT(store.records(), testing::IsEmpty());
}

TEST_F(PlantedTuning, ARoofThatATimeBeatsIsMeasuredAgain) {
  stop_after = 1;
  store.put_roofs(machine.device.name, {1e-6, 1e-6});
  EXPECT_THAT(run_tuner(), testing::ElementsAre(Status::kOk));
  EXPECT_GT(store.roofs(machine.device.name).value_or(Roofs{}).flops_per_second, 1e-6);
}

TEST_F(PlantedTuning, ATimeOfZeroOrNanNeverWins) {
  PartSearch search(store, Catalogue(Settings{}), machine, studies[0].problem, studies[0].parts[0],
                    StrategyKind::kExhaustive, 9);
  for (const double seconds : {1.0, 0.0, double{NAN}, -1.0, 2.0})
    search.hear(search.propose().value(), {Status::kOk, {seconds}});
  EXPECT_EQ(store.trials(1).at(2).status, Status::kBadTime);
  ASSERT_EQ(search.finalists().size(), 2U);
  search.conclude(Reply{Status::kOk, {1.0, 0.0}});
  EXPECT_EQ(spelt(store.records().at(0).params), "kind=0");
}

std::vector<Case> trial_cases(std::string_view family, const std::string& input, int first = 0) {
  return suite_named(family).cases(
      read_input(input),
      {.first = first, .for_tuning = true, .most_flops = 2e8, .streamed_bytes = 1 << 16});
}

TEST(Studies, OfEveryFamilyNameAnotherWorkloadIfTheyAreCut) {
  for (const Suite& suite : suites()) {
    if (suite.name == "user") continue;  // Its cases come only from captures.
    const auto label = [](const Case& each) { return studies_for({each})[0].parts[0].workload(); };
    const Case whole = trial_cases(suite.name, "8").at(0);
    const Case cut = trial_cases(suite.name, "8", 10).at(0);
    EXPECT_EQ(label(whole) == label(cut), whole.make()->bytes() == cut.make()->bytes())
        << suite.name;
  }
}

TEST(Studies, HaveALongAndAShortPartForLargeBlocksToo) {
  for (const char* shape : {"5x5x5", "27x27x27", "32x32x32", "64x64x64", "500x500x500"}) {
    const std::vector<Study> studies = studies_for(trial_cases("smm", shape));
    ASSERT_EQ(studies.at(0).parts.size(), 2U) << shape;
    EXPECT_EQ(studies[0].parts[0].call_size, CallSize::kLong);
    EXPECT_EQ(studies[0].parts[0].cases.size(), 2U);
  }
  for (const Case& each : trial_cases("smm", "32x32x32")) {
    const auto entries = static_cast<int64_t>(each.make()->flops() / (2 * 32 * 32 * 32));
    EXPECT_EQ(smm::call_size_of(entries), each.call_size) << each.name;
  }
}

TEST(Studies, GoByWeightAndShardsPartitionThem) {
  std::vector<Case> cases;
  for (const int size : {1, 2, 3, 4, 5, 1, 1}) {
    cases.push_back(
        {"case", {&planted_family, {size}}, nullptr, CallSize::kLong, size == 1 ? 1.5 : size});
  }
  const auto sizes_in = [&](Shard shard) {
    std::vector<int> sizes;
    for (const Study& study : studies_for(cases, shard)) sizes.push_back(study.problem.values[0]);
    return sizes;
  };
  EXPECT_THAT(sizes_in({0, 2}), testing::ElementsAre(5, 4, 2));
  EXPECT_THAT(sizes_in({1, 2}), testing::ElementsAre(1, 3));
}

}  // namespace
}  // namespace smmforge::test
