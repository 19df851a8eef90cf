#include <nlohmann/json.hpp>

#include "runtime/core/cache/files.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/store/store.hpp"

namespace smmforge::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::filesystem::path folder_with_log() {
  return file_with(
             "cp2k.out",
             " flops 2 x 2 x 2  1600 0.0% 0.0% 100.0%\n flops 2 x 2 x 3  2400 0.0% 0.0% 100.0%\n")
      .parent_path();
}

using ConformanceTune = OnDevice;

TEST_F(ConformanceTune, ALogGoesToParametersThatALinkedProgramReportsAsExact) {
  const auto folder = folder_with_log();
  const Outcome tuned =
      run("smmforge tune cp2k.out --b-layout normal --pattern short --trials 3 --budget 19s -o "
          "site.json",
          folder);
  ASSERT_EQ(tuned.status, 0) << tuned.err;
  const Outcome bench =
      run("SMMFORGE_PARAMS=site.json smmforge bench 2x2x3 --b-layout normal --pattern short --json",
          folder);
  EXPECT_EQ(json::parse(bench.out)["results"][0]["source"], "exact");
  if (place() == Place::kCpu) {
    EXPECT_THAT(run("SMMFORGE_PARAMS=site.json smmforge-example", folder).out, HasSubstr("exact"));
  }
}

TEST(Tune, ResumesAfterAKillAndKeepsWhatItsOutputHeld) {
  const auto folder = folder_with_log();
  ASSERT_EQ(
      run("smmforge tune 3x3x3 --trials 2 --budget 19s --db other.db -o site.json", folder).status,
      0);
  const std::string tune = "smmforge tune cp2k.out --strategy exhaustive --budget 19s -o site.json";
  const Outcome killed = run(
      tune + " & until smmforge db show --db smmforge.db | grep -q trials; do :; done; kill -9 $!",
      folder);
  const std::vector<Trial> before = Store(folder / "smmforge.db", Store::Mode::kRead).trials(1);
  ASSERT_EQ(run(tune, folder).status, 0);
  EXPECT_EQ(Store(folder / "smmforge.db", Store::Mode::kRead).trials(1).at(0).seconds,
            before.at(0).seconds);
  EXPECT_EQ(read_records(folder / "site.json").size(), 6U);
  EXPECT_THAT(run(tune, folder).err, HasSubstr("tuned before"));
}

// Returns what `tune` says on standard error.
std::string tune_into(const std::filesystem::path& file, const std::string& arguments) {
  const Outcome outcome =
      run("smmforge tune --pattern short --trials 2 -o " + file.string() + " " + arguments,
          file.parent_path());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.err;
}

TEST(Tune, LeavesTheRecordsThatItDidNotTuneAsTheFileHasThem) {
  const auto file = scratch_folder() / "p.json";
  tune_into(file, "2x2x2");
  Record edited = read_records(file).at(0);
  edited.params.back().second = "1";
  edited.seconds = 9;
  edited.unread = {{"note", R"(["mine"])"}};
  write_output(file, format_records({&edited, 1}));
  tune_into(file, "2x2x3 2x2x2");
  EXPECT_THAT(read_records(file), testing::ElementsAre(edited, testing::_));
}

TEST(Tune, PutsAWinnerWhereItIsUsed) {
  const auto file = scratch_folder() / "p.json";
  const Record both{.family = "smm",
                    .problem = {{"k", "2"}, {"m", "2"}, {"n", "2"}, {"b_layout", "transposed"}},
                    .device = host_cpu().name};
  Record replaced = both;
  replaced.call_size = "SHORT";
  write_output(file, format_records(std::array{both, replaced}));
  tune_into(file, "2x2x2");
  EXPECT_THAT(read_records(file),
              testing::ElementsAre(testing::Field(&Record::seconds, testing::Gt(0)), both));
}

TEST(Tune, ReplacesAFilesRecordOnlyByOneThatWasTimedAgainstIt) {
  const auto file = scratch_folder() / "p.json";
  const Problem problem = smm::Shape{9, 9, 9, Type::kF64, true}.problem();
  const Config rule = problem.family->heuristic(problem, CallSize::kShort, host_cpu());
  std::vector<Config> others = legal_configs(problem, host_cpu());
  std::erase(others, rule);
  const Record mine = record_of({problem, others.at(0)}, CallSize::kShort, host_cpu());
  write_output(file, format_records({&mine, 1}));
  ASSERT_EQ(
      run("smmforge tune 9x9x9 --pattern short --trials 1 -o p.json", file.parent_path()).status,
      0);
  EXPECT_THAT(read_records(file),
              testing::ElementsAre(AllOf(testing::Field(&Record::params, mine.params),
                                         testing::Field(&Record::seconds, testing::Gt(0)))));
}

TEST(Tune, TakesCutStacksOrOtherThreadsAsAnotherWorkload) {
  const auto file = scratch_folder() / "p.json";
  for (const auto& [flags, workload] : {std::pair{"--first 10", "2x2x2 short #first10"},
                                        {"", "2x2x2 short"},
                                        {"--threads 999", "2x2x2 short #threads999"},
                                        {"", "2x2x2 short"}}) {
    EXPECT_THAT(tune_into(file, std::string("2x2x2 ") + flags), Not(HasSubstr("tuned before")));
    EXPECT_THAT(read_records(file),
                testing::ElementsAre(testing::Field(&Record::workload, workload)));
  }
}

TEST(Tune, WritesOnlyRecordsToStandardOutputIfThatIsItsFile) {
  EXPECT_EQ(parse_records(run("smmforge tune 2x2x2 --trials 2 -o -").out, "text").size(), 2U);
}

TEST(Tune, ASignalEndsItWithItsTrialsAndNoWinner) {
  const auto folder = scratch_folder();
  const Outcome outcome =
      run("smmforge tune 32x32x32 -o p.json & until smmforge db show | grep -q trials; do :; done; "
          "kill $!; wait $!",
          folder);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted after 0 of 1"));
  EXPECT_THAT(read_records(folder / "p.json"), testing::IsEmpty());
  EXPECT_THAT(Store(folder / "smmforge.db", Store::Mode::kRead).records(), testing::IsEmpty());
}

TEST(Tune, ShardsMergeIntoTheWholeAndItsReport) {
  const auto folder = folder_with_log();
  const Outcome outcome = run(
      "for i in 0 1 2; do smmforge tune cp2k.out --trials 4 --budget 19s --shard $i/3 >&2; done && "
      "smmforge db merge --db all.db smmforge-*-of-3.db && smmforge db show --db all.db --json",
      folder);
  EXPECT_EQ(json::parse(outcome.out)["records"].size(), 4U) << outcome.err;
  const std::string page = run("smmforge report --db all.db", folder).out;
  for (const char* title :
       {"Winners", "Roofline", "Heat map", "Gain over", "Search progress", "Failures"})
    EXPECT_THAT(page, HasSubstr(title));
  EXPECT_THAT(page, Not(testing::ContainsRegex("nan|inf|http|<script")));
}

TEST(Tune, RefusesBadArgumentsBeforeItMakesAFile) {
  for (const std::string bad :
       {"--budget soon", "--budget 0", "--shard 2/2", "--shard 1", "missing.log"}) {
    EXPECT_EQ(run("smmforge tune 5x5x5 " + bad + "; echo $?; ls").out, "2\n") << bad;
  }
  const auto notes = file_with("site.json", "my notes");
  EXPECT_EQ(run("smmforge tune 5x5x5 -o " + notes.string()).status, 2);
  EXPECT_EQ(contents_of(notes), "my notes");
}

TEST(StandInTune, StoresCompileErrorsAndGoesOn) {
  const Outcome outcome =
      run("STANDIN_NVRTC_PLANT=\"grep -q kMma16 kernel.cu || echo '#error no' >>kernel.cu\" "
          "SMMFORGE_SHIPPED_PARAMS=0 smmforge tune "
          "3x3x3 --pattern short --first 20 --strategy exhaustive --trials 3 --budget 19s >&2 && "
          "smmforge db show --db smmforge.db --json");
  EXPECT_EQ(json::parse(outcome.out)["trials"], json({{"ok", 1}, {"compile error", 2}}))
      << outcome.err;
}

TEST(Shapes, AddsUpItsInputsHeaviestFirst) {
  const json shapes =
      json::parse(run("smmforge shapes cp2k.out 2x2x2 1x1x1 --json", folder_with_log()).out);
  EXPECT_EQ(
      shapes["shapes"],
      json::parse(
          R"([{"m":2,"n":2,"k":3,"flops":2400},{"m":2,"n":2,"k":2,"flops":1616},{"m":1,"n":1,"k":1,"flops":2}])"));
}

TEST(StandInCacheCommand, WarmCompilesWhatTheGpuThenAsksForAndPruneRemovesIt) {
  ASSERT_EQ(run("STANDIN_ARCHS= smmforge cache warm 6x7x5 --device a100").status, 0);
  EXPECT_THAT(run("smmforge cache list").out,
              AllOf(HasSubstr("smm 6x7x5"), HasSubstr("transpose 5x7 f64 for sm_80")));
  EXPECT_THAT(run("STANDIN_ARCHS=80 smmforge bench 6x7x5 --pattern short").err,
              HasSubstr("compiled 0 kernels"));
  EXPECT_THAT(
      run("cd $SMMFORGE_CACHE_DIR; echo x >bad.kernel; echo x >notes; smmforge cache prune").out,
      HasSubstr("removed 1 "));
  EXPECT_THAT(run("smmforge cache prune --max-size 0; ls $SMMFORGE_CACHE_DIR").out,
              HasSubstr("; 0 are left\nnotes\n"));
  EXPECT_EQ(run("smmforge cache warm 6x7x5 --device toaster").status, 2);
}

}  // namespace
}  // namespace smmforge::test
