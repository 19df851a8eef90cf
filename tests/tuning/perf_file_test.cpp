#include "tuning/readers/perf_file.hpp"

#include <regex>

#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;

// The values of a file, which has one on each line.
const std::string kValues =
    "0 F dbcsr_multiply 30 7 12 0.25d0 50 1 N N N N N 7 2.0d0 -1.0d0 0.5d0 0 0 0 0 0 0 0 F 8 "
    "2 1 1 2 5 1 13 1 7 1 4 F 0. 0. 0.";

std::filesystem::path perf_with(const std::string& from = "", const std::string& to = "") {
  std::string values = kValues;
  values.replace(values.find(from), from.size(), to);
  return file_with("small.perf", std::regex_replace(values, std::regex(" "), "\n"));
}

TEST(PerfFile, RepeatsTheSizesAndCutsTheLastBlock) {
  const Input input = read_input(perf_with());
  const ProductRecipe& recipe = input.product.value();
  EXPECT_THAT(recipe.row_sizes, ElementsAre(5, 5, 13, 5, 2));
  EXPECT_THAT(recipe.col_sizes, ElementsAre(7));
  EXPECT_THAT(recipe.depth_sizes, ElementsAre(4, 4, 4));
  EXPECT_THAT(recipe.fills, ElementsAre(0.75, 0.5, 0));
  EXPECT_EQ(recipe.type, Type::kC128);
  EXPECT_EQ(recipe.alpha, std::complex<double>(2, -1));
  EXPECT_EQ(recipe.beta, 0.5);
  EXPECT_THAT(input.hints, testing::IsEmpty());
  ASSERT_EQ(input.uses.size(), 3U);
  EXPECT_EQ(input.uses[1].flops, 8 * 15 * 7 * 12 * 0.375);
}

TEST(PerfFile, ReadsAsPeopleSaveIt) {
  const std::string saved =
      std::regex_replace(kValues, std::regex(" "), "\t! note\r\n\r\n# comment\r\n");
  const auto file =
      file_with("SMALL.PERF", "\xEF\xBB\xBF" + std::regex_replace(saved, std::regex("N"), "n"));
  EXPECT_EQ(read_input(file).product.value().flops(),
            read_input(perf_with()).product.value().flops());
}

TEST(PerfFile, SaysWhatItIgnores) {
  EXPECT_THAT(read_input(perf_with("N N N N N", "N T N N N")).hints,
              ElementsAre(testing::HasSubstr("transpose")));
}

TEST(PerfFile, RefusesWithLineAndCause) {
  const std::vector<std::array<std::string, 3>> faults{
      {"multiply", "add", "small.perf:3: the operation is 'dbcsr_add'"},
      {"0.25d0", "101", ":7: a sparsity is 101"},
      {"0.25d0", "nan", ":7: a sparsity is nan"},
      {"0.25d0", "1", "nothing to multiply"},
      {"N 7", "N 4", ":15: the data type is '4', but must be one of 1 3 5 7"},
      {"2 5 1 13", "2 0 1 13", ":32: a block size is '0'"},
      {"30 7", "2000000000 7", "more than 1048576 blocks"},
      {"30 7", "900000 900000", "more than 100000000 blocks"},
      {"1 4 F 0. 0. 0.", "1", "the file ends before a block size"}};
  for (const auto& fault : faults)
    EXPECT_THAT([&] { read_input(perf_with(fault[0], fault[1])); }, fails_with(fault[2]));
}

TEST(ConformancePerfFile, IsBenchedAndTuned) {
  if (place() == Place::kGpu && run("smmforge bench 1x1x1 --pattern short").status != 0)
    GTEST_SKIP() << "no GPU";
  const std::string file = perf_with("1 13", "1 6").string();
  const Outcome outcome = run("smmforge bench " + file + " && smmforge tune --trials 2 -o p.json " +
                              file + " && cat p.json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::HasSubstr(R"("family":"patch","problem":{"m":8,"n":8,"k":4,"type":"c128")"));
}

TEST(PerfFile, SharedInputsRead) {
  SKIP_WITHOUT_SHARED();
  const auto flops = [](const char* name) {
    return read_input(shared("workloads/perf") / name).product.value().flops();
  };
  EXPECT_DOUBLE_EQ(flops("water-complex.perf"), 8 * 2208.0 * 2208 * 2208 * 0.64);
  EXPECT_DOUBLE_EQ(flops("atomic.perf"), 2 * 5888.0 * 5888 * 5888 * 0.25);
  EXPECT_DOUBLE_EQ(flops("five-sizes.perf"), 2 * 4500.0 * 4500 * 4500 * 0.25);
}

}  // namespace
}  // namespace smmforge::test
