// Programs built against the released headers, on today's library.
#include "runtime/api/structs.hpp"
#include "tests/simt/guarded.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge {

// A struct that gained its last field after its first release.
struct GrownStruct {
  size_t struct_size;
  int64_t old_field;
  int64_t new_field;
};
SMMFORGE_FIRST_ENDED_WITH(GrownStruct, old_field);

namespace test {
namespace {

Outcome run_released(const std::string& compiler, const std::string& file,
                     const std::string& command = "./a.out") {
  return run(text("{0} -I{1}/tests/released {1}/{2} -L{3} -Wl,-rpath,{3} -lsmmforge && {4}",
                  compiler, SMMFORGE_SOURCE_DIR, file, built("lib").string(), command));
}

TEST(ReleasedPrograms, CallEveryFunctionAndNoBytePastAStructIsTouched) {
  const Outcome outcome = run_released("cc", "tests/released/every_struct.c");
  EXPECT_EQ(outcome.out,
            "stacks 67 4518 13\n"
            "plan 80 16 2 1 22\n"
            "pencils 128 1.38176e+06 24 45\n"
            "hll 21 2 7\n")
      << outcome.err;
  EXPECT_EQ(outcome.status, 0);
}

TEST(ReleasedPrograms, RunInCpp) {
  EXPECT_EQ(run_released("c++ -std=c++20", "examples/multiply.cpp").out,
            "C = [11 17; 14 20], heuristic parameters\n");
}

TEST(ReleasedPrograms, GetOneTableAndOneCaptureWithOrWithoutDestroy) {
  const Outcome outcome =
      run_released("cc", "tests/released/every_struct.c",
                   "export SMMFORGE_STATS=1 SMMFORGE_CAPTURE=cap && for open in '' open; do "
                   "./a.out $open 2>&1 | grep -c 'smm 1x1x1'; cat cap/* | grep -c '^shape 1 1 1'; "
                   "rm -r cap; done");
  EXPECT_EQ(outcome.out, "1\n1\n1\n1\n") << outcome.err;
}

TEST(GrowingStructs, AreReadAndWrittenUpToTheCallersSize) {
  const simt::Guarded memory(kFirstSize<GrownStruct>, true);
  auto* older = reinterpret_cast<GrownStruct*>(memory.data());
  older->struct_size = kFirstSize<GrownStruct>;
  write_struct(older, {0, 5, 6}, "older");
  const GrownStruct read = read_struct(older, "older");
  EXPECT_EQ(std::tuple(read.struct_size, read.old_field, read.new_field), std::tuple(16, 5, 0));
  older->struct_size = 8;
  EXPECT_THAT([&] { read_struct(older, "older"); }, fails_with("older.struct_size is 8"));

  std::array<GrownStruct, 2> later{{{32, 1, 1}, {1, 1, 1}}};
  write_struct(later.data(), {0, 5, 6}, "later");
  EXPECT_EQ(std::tuple(later[0].new_field, later[1].struct_size, later[1].old_field),
            std::tuple(6, 0, 1));
}

}  // namespace
}  // namespace test
}  // namespace smmforge
