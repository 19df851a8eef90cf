// smmforge run, on programs that it cannot take over. tools/check/cp2k.sh has the real CP2K.
#include <nlohmann/json.hpp>

#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

TEST(RunCommand, PassesOnArgumentsStreamsAndStatus) {
  const Outcome outcome = run(
      R"(echo in | smmforge run -- sh -c 'cat; printf "[%s]" "$@"; echo err >&2; exit 7' sh -i 'a b' '' '[x,y]' -- --report)");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "in\n[-i][a b][][[x,y]][--][--report]");
  EXPECT_THAT(outcome.err, testing::StartsWith("err\n"));
}

TEST(RunCommand, PassesOnSignalsBothWays) {
  EXPECT_EQ(
      run(R"(smmforge run -- sh -c 'trap "exit 9" USR1; kill -USR1 $PPID; while :; do sleep 0.01; done')")
          .status,
      9);
  EXPECT_EQ(run(R"(smmforge run -- sh -c 'kill -TERM $$'; echo $?)").out, "143\n");
}

TEST(RunCommand, SaysOnceWhyNothingWasTakenOver) {
  const Outcome outcome = run("smmforge run --report r.json -- true && cat r.json");
  EXPECT_THAT(outcome.err, HasSubstr("A static CP2K"));
  EXPECT_TRUE(nlohmann::json::parse(outcome.out).at("routines").empty());
  EXPECT_EQ(run("PMI_RANK=3 smmforge run -- true").err, "");
}

TEST(RunCommand, RefusesBadInputBeforeTheProgramStarts) {
  EXPECT_EQ(run("smmforge run -- no-such-program").status, 127);
  for (const std::string start :
       {"SMMFORGE_TAKE=most smmforge run", "smmforge run --report no/r.json"}) {
    const Outcome outcome = run(start + " -- echo started");
    EXPECT_NE(outcome.status, 0);
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(RunCommand, AnUnknownCp2kGetsItsCallsWhole) {
  const Outcome outcome =
      run("FAKE_VERSION=2031.1 smmforge run --report r.json -- sh -c 'future-cp2k; future-cp2k' && "
          "cat r.json");
  ASSERT_THAT(outcome.out, testing::StartsWith("42\n42\n"));
  EXPECT_THAT(outcome.err, HasSubstr("1 forwarded: CP2K version 2031.1 is not a release"));
  const nlohmann::json report = nlohmann::json::parse(outcome.out.substr(6));
  for (const auto& routine : report.at("routines")) {
    EXPECT_EQ(routine.at("taken"), 0);
    EXPECT_EQ(routine.at("forwarded"), routine.at("name") == "invert_hotelling" ? 2 : 0);
  }
}

TEST(RunCommand, ACp2kThatLacksASymbolGetsItsCallsWhole) {
  const Outcome outcome = run("FAKE_VERSION=2026.2 smmforge run -- future-cp2k");
  EXPECT_EQ(outcome.out, "42\n");
  EXPECT_THAT(outcome.err, HasSubstr("1 forwarded: this CP2K has no cp_mpi_"));
}

}  // namespace
}  // namespace smmforge::test
