// Files that are cut off, compressed or oddly named. The fuzzer's seeds stand for every reader.
#include "generator/core/error.hpp"
#include "runtime/core/params/record.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/readers/input.hpp"

namespace smmforge::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kSmallCapture = "smmforge capture 1\nshape 2 3 4 f64 32768 96\nend\n";

// A damaged kernel is compiled again, and no user is told.
std::vector<fs::path> seeds_of_all_readers() {
  std::vector<fs::path> seeds;
  for (const fs::path& file :
       fs::recursive_directory_iterator(SMMFORGE_SOURCE_DIR "/tests/fuzz/corpus")) {
    if (file.filename().string().starts_with("good") && file.parent_path().filename() != "kernel")
      seeds.push_back(file);
  }
  return seeds;
}

std::string name_for(const fs::path& seed) { return "a." + seed.parent_path().filename().string(); }

std::string all_that_is_read(const fs::path& file) {
  if (file.extension() == ".params") return format_records(read_records(file));
  const Input input = read_input(file);
  std::string all;
  for (const ShapeUse& use : input.uses) {
    all += text("{} {} {} {}\n", use.m, use.n, use.k, use.flops);
    for (const Stack& stack : use.stacks) {
      for (const StackEntry& e : stack.entries) all += text("{} {} {}\n", e.a, e.b, e.c);
    }
  }
  if (!input.matrix) return all;
  for (const auto value : input.matrix->values) all += text("{} {}\n", value.real(), value.imag());
  return all + joined(input.matrix->row_indices, " ") + joined(input.matrix->col_indices, " ");
}

TEST(EveryReader, RefusesOrWarnsOfAFileCutAnywhereUnlessNothingIsLost) {
  for (const fs::path& seed : seeds_of_all_readers()) {
    const std::string bytes = contents_of(seed);
    std::string whole;
    EXPECT_EQ(warnings_of([&] { whole = all_that_is_read(file_with(name_for(seed), bytes)); }), "");
    for (size_t end = 0; end < bytes.size(); ++end) {
      const fs::path file = file_with(name_for(seed), bytes.substr(0, end));
      try {
        std::string part;
        const std::string warnings = warnings_of([&] { part = all_that_is_read(file); });
        EXPECT_TRUE(part == whole || warnings.find("cut off") != std::string::npos)
            << seed << " cut at " << end;
      } catch (const Failure& failure) {
        EXPECT_THAT(failure.what(), HasSubstr(file.string()));
      }
    }
  }
}

TEST(EveryReader, SaysThatACompressedFileMustBeDecompressed) {
  for (const fs::path& seed : seeds_of_all_readers()) {
    const std::string name = name_for(seed);
    const char* command = name == "a.params" ? "db import" : "shapes";
    for (const char* flags : {"-c", "-cn"}) {
      const Outcome outcome =
          run(text("gzip {0} {1} >{1}.gz; smmforge {2} {1}.gz", flags, name, command),
              file_with(name, contents_of(seed)).parent_path());
      EXPECT_EQ(outcome.status, 2);
      EXPECT_EQ(outcome.err,
                text("smmforge: {}.gz is compressed, and must be decompressed first\n", name));
    }
  }
}

TEST(OddFiles, AreRefusedForTheTrueCause) {
  const fs::path folder = file_with("a.capture", kSmallCapture).parent_path();
  run("gzip a.capture; for f in a.mtx.bz2 t.db.gz p.json.gz; do cp a.capture.gz $f; done\n"
      "printf '%%MatrixMarket matrix array real general\\n1 1\\n3\\n' >a.mtx",
      folder);
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"smmforge spmv a.mtx.bz2 -o y.mtx", "a.mtx.bz2 is compressed"},
           {"smmforge spmv a.mtx --x a.mtx.bz2 -o y.mtx", "a.mtx.bz2 is compressed"},
           {"smmforge db show --db t.db.gz", "t.db.gz is compressed"},
           {"smmforge db merge t.db.gz", "t.db.gz is compressed"},
           {"SMMFORGE_PARAMS=p.json.gz smmforge info", "p.json.gz is compressed"},
           {"SMMFORGE_PARAMS=. smmforge info", "p.json.gz: it is compressed"},
           {"smmforge shapes .", "a.capture.gz: it is compressed"},
           {"smmforge spmv none.mtx.gz -o y.mtx", "No such file"},
           {"gzip <a.mtx | smmforge shapes /dev/stdin", "decompress"},
           {"cat a.mtx | smmforge bench /dev/stdin", "as a log for want of a known extension"}}) {
    EXPECT_THAT(run(command, folder).err, HasSubstr(cause)) << command;
  }
}

TEST(OddFiles, APipedLogAndABannerWithOnePercentSignRead) {
  EXPECT_THAT(run("echo 'flops 1 x 2 x 3 12' | smmforge shapes /dev/stdin").out,
              HasSubstr("1x2x3"));
  EXPECT_EQ(
      all_that_is_read(file_with("a.mtx", "%MatrixMarket matrix array real general\n1 1\n3\n")),
      "3 0\n00");
}

TEST(OddFiles, AFolderOfCapturesMayBeNamedLikeSizes) {
  const fs::path folder = file_with("a.capture", kSmallCapture).parent_path();
  run("for d in 4711 5x5x5 2026-01-31; do mkdir $d; cp a.capture $d/A.CAPTURE; done; mkdir 13\n"
      "echo 'flops 2 x 3 x 4 96' | tee 7 >1234567",
      folder);
  for (const std::string name : {"4711", "5x5x5", "2026-01-31", "1234567", "./7"})
    EXPECT_THAT(run("smmforge shapes " + name, folder).out, HasSubstr("2x3x4")) << name;
  EXPECT_THAT(run("smmforge shapes 13", folder).out, HasSubstr("13x13x13"));
  const Outcome size = run("smmforge shapes 7", folder);
  EXPECT_THAT(size.out, HasSubstr("7x7x7"));
  EXPECT_THAT(size.err, HasSubstr("write ./7"));
}

}  // namespace
}  // namespace smmforge::test
