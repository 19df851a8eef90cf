// Files that many processes write, and files from other releases. tests/formats holds a sample of
// each format that has been released. Those are never changed.
#include <regex>

#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/capture/kernel_capture.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/readers/input.hpp"
#include "tuning/store/store.hpp"

namespace smmforge::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

fs::path copy_of_sample(const std::string& name) {
  return file_with(name, contents_of(fs::path(SMMFORGE_SOURCE_DIR) / "tests/formats" / name));
}

// Each tuner has a shape of its own. Readers go on for as long as any tuner does.
void expect_eight_tuners_to_lose_nothing(const std::string& db) {
  const auto folder = scratch_folder();
  const Outcome outcome =
      run("tune() { smmforge tune 2x2x$i --pattern short --first 50 --trials 3 --db " + db +
              " -o site.json >log$i 2>&1 || cat log$i; }\n"
              "i=9 && tune\n"
              "for r in 1 2 3; do while [ ! -e done ]; do\n"
              "  smmforge db export --db " +
              db +
              " >/dev/null; SMMFORGE_PARAMS=site.json smmforge-example >/dev/null\n"
              "done & done\n"
              "(for i in 1 2 3 4 5 6 7 8; do tune & done; wait); touch done; wait",
          folder);
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_EQ(read_records(folder / "site.json").size(), 9U);
  EXPECT_FALSE(fs::exists(folder / "site.json.lock"));
}

TEST(EightTuners, OnOneDatabaseLoseNoRecord) { expect_eight_tuners_to_lose_nothing("all.db"); }
TEST(EightTuners, OnOneParameterFileLoseNoRecord) { expect_eight_tuners_to_lose_nothing("$i.db"); }

TEST(Format1, ParametersOpen) {
  const std::vector<Record> records = read_records(copy_of_sample("parameters-1.json"));
  std::vector<std::string> problems;
  for (const Record& record : records) {
    const Problem problem = problem_in(record);
    EXPECT_NO_THROW(config_in(record, problem, gpu_of_arch(90)));
    problems.push_back(describe(problem));
  }
  EXPECT_THAT(problems,
              testing::ElementsAre("hll multiply c128 medium-rows", "pencil axpby gpu * f64",
                                   "smm 13x13x128 f64 normal atomic", "transpose 10x10 f64",
                                   "patch 24x24x24 f64 half"));
}

TEST(Format3, CapturesOfAUsersKernelOpen) {
  const auto launch = user::read_captured_launch(copy_of_sample("kernel-3.capture"));
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(describe(launch->problem), "user:blur 5");
  EXPECT_EQ(legal_configs(launch->problem, gpu_of_arch(90)).size(), 3U);
  EXPECT_EQ(launch->family->geometry({launch->problem, {64, 1}}).threads(), 64);
  EXPECT_EQ(launch->arguments.size(), 3U);
  EXPECT_EQ(launch->buffers.at(1).bytes.size(), 5 * sizeof(float));
}

TEST(Format1, TrialsOpen) {
  const Store store(copy_of_sample("trials-1.db"), Store::Mode::kWrite);
  EXPECT_EQ(describe(problem_in(store.records().at(0))), "smm 2x3x4 f64 transposed atomic");
  EXPECT_EQ(store.trials(store.searches().at(0).id).size(), 3U);
  EXPECT_TRUE(store.roofs("CPU-portable").has_value());
}

TEST(Format1, CapturesOpen) {
  const Input input = read_input(copy_of_sample("run-1.capture"));
  std::vector<std::tuple<int, double, size_t>> uses;
  for (const ShapeUse& use : input.uses) uses.emplace_back(use.m, use.flops, use.stacks.size());
  EXPECT_THAT(uses, testing::UnorderedElementsAre(std::tuple(0, 1170, 1), std::tuple(5, 1170, 0),
                                                  std::tuple(2, 96, 1)));
}

TEST(Format1, CachedKernelsOpen) {
  const DiskCache cache({.cache_dir = copy_of_sample("entry-1.kernel").parent_path()});
  EXPECT_EQ(cache.load("entry-1"), "an image");
}

TEST(LaterFormats, AreRefusedUntouched) {
  for (const auto& [name, command] : {std::pair{"parameters-1.json", "tune 2x2x2 -o"},
                                      {"parameters-1.json", "db import --db a.db"},
                                      {"run-1.capture", "shapes"}}) {
    const std::string later = std::regex_replace(contents_of(copy_of_sample(name)),
                                                 std::regex("(\"format\":|capture) 1"), "$1 99");
    const fs::path file = file_with(name, later);
    const Outcome outcome = run(std::string("smmforge ") + command + " " + file.string());
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("format 99"));
    EXPECT_EQ(contents_of(file), later);
  }
}

}  // namespace
}  // namespace smmforge::test
