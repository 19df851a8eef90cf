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
  EXPECT_THAT(outcome.err, HasSubstr("no CP2K has reported"));
  EXPECT_TRUE(nlohmann::json::parse(outcome.out).at("routines").empty());
  EXPECT_EQ(run("PMI_RANK=3 smmforge run -- true").err, "");
}

TEST(RunCommand, NamesOnlyTheCauseThatItHasSeen) {
  setenv("FAKE_VERSION", "2031.1", 1);
  EXPECT_THAT(run("smmforge run -- cp2k.static").err, HasSubstr("this is a static CP2K"));
  EXPECT_THAT(run("smmforge run -- future-cp2k early").err,
              HasSubstr("ended before it had started"));
  EXPECT_THAT(run("smmforge run -- env -u LD_PRELOAD future-cp2k").err,
              testing::Not(HasSubstr("static")));
}

TEST(RunCommand, GivenTwiceItSpeaksOnceAndWritesBothReports) {
  setenv("FAKE_VERSION", "2031.1", 1);
  const Outcome outcome =
      run("smmforge run --report a.json -- smmforge run --report b.json -- future-cp2k && "
          "cmp a.json b.json && cat a.json");
  EXPECT_THAT(outcome.out, HasSubstr(R"("forwarded": 1)"));
  EXPECT_THAT(outcome.err, testing::StartsWith("smmforge: took nothing over\n"));
  EXPECT_EQ(outcome.err.rfind("smmforge:"), 0);
}

TEST(RunCommand, NeedsNoTemporaryFolder) {
  setenv("FAKE_VERSION", "2031.1", 1);
  for (const std::string folder : {"/no/such/folder", "''"}) {
    const Outcome outcome = run("ulimit -f 16; TMPDIR=" + folder +
                                " smmforge run --report r.json -- future-cp2k && cat r.json");
    EXPECT_THAT(outcome.out, HasSubstr(R"("forwarded": 1)")) << outcome.err;
  }
}

TEST(LimitOnFiles, AKernelThatIsTooLargeForTheCacheKillsNoProgram) {
  const Outcome outcome = run("ulimit -f 2; smmforge cache warm 4x5x6 --device H100");
  EXPECT_LT(outcome.status, 128);
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
}

TEST(RunCommand, ASignalToTheWholeJobArrivesOnce) {
  // A copy from `run` would come during the pause, and the signal to `run` alone marks the end.
  const Outcome outcome = run(
      R"(setsid -w smmforge run -- sh -c 'trap "echo 1" USR1; trap "exit 0" USR2; sleep 0.3; kill -USR1 0
         sleep 0.3; kill -USR2 $PPID; while :; do sleep 0.01; done')");
  EXPECT_EQ(outcome.out, "1\n");
}

TEST(RunCommand, TheReportOutlastsAKillAndNoFileStays) {
  setenv("FAKE_VERSION", "2031.1", 1);
  for (const std::string signal : {"TERM", "ABRT", "KILL"}) {
    const Outcome outcome =
        run("ulimit -c 0; TMPDIR=. setsid -w smmforge run --report r.json -- future-cp2k "
            "'until grep -qs \"forwarded.: 1\" r.json; do sleep 0.01; done; kill -" +
            signal + " 0' >/dev/null; ls -A; cat r.json");
    ASSERT_THAT(outcome.out, testing::StartsWith("r.json\n{"));
    EXPECT_THAT(outcome.out, HasSubstr(R"("complete": false)"));
    if (signal == "KILL") continue;
    EXPECT_THAT(outcome.err,
                testing::ContainsRegex("invert_hotelling +0 +1.*has not reached its end"));
  }
}

TEST(RunCommand, AReportThatCannotBeWrittenCostsNoJob) {
  const Outcome late = run("mkdir d && smmforge run --report d/r.json -- rmdir d");
  EXPECT_EQ(late.status, 0);
  EXPECT_THAT(late.err, HasSubstr("d/r.json"));
  // Only the first rank writes it, and another node need not have its folder.
  EXPECT_EQ(run("PMI_RANK=3 smmforge run --report no/r.json -- echo started").out, "started\n");
}

TEST(RunCommand, AsksOpenMpiToPassThePreloadToOtherNodes) {
  const auto launched = [](const std::string& version, const std::string& list) {
    return run("printf '#!/bin/sh\\n[ $1 = --version ] && echo " + version +
               " || echo $*' >mpirun\n"
               "printf '#!/bin/sh\\necho mca:mca:base:param:mca_base_env_list:value:" +
               list +
               "' >ompi_info\n"
               "chmod +x *; env -u SMMFORGE_CACHE_DIR -u SMMFORGE_NVRTC smmforge run -- ./mpirun "
               "-np 1 a : b")
        .out;
  };
  const std::string exports = "-x LD_PRELOAD -x SMMFORGE_BACKEND";
  EXPECT_EQ(launched("Open MPI", ""), exports + " -np 1 a : " + exports + " b\n");
  EXPECT_EQ(launched("Open MPI", "PATH"), "-np 1 a : b\n") << "it refuses -x beside that list";
  EXPECT_EQ(launched("HYDRA", ""), "-np 1 a : b\n");
}

TEST(InfoCommand, SaysWhyAProgramCannotBeTakenOver) {
  EXPECT_THAT(run("FAKE_VERSION=2031.1 smmforge info future-cp2k").out,
              HasSubstr("cannot be taken over: CP2K version 2031.1 is not a release"));
  EXPECT_THAT(run("FAKE_VERSION=2025.2 smmforge info future-cp2k").out,
              HasSubstr("cannot be taken over: this CP2K has no dbm_mpi_"));
  EXPECT_THAT(run("smmforge info cp2k.static").out, HasSubstr("2023.1, but has no shared libcp2k"));
  EXPECT_THAT(run("smmforge info true").out, HasSubstr("it is not CP2K"));
  EXPECT_EQ(run("smmforge info no-such-program").status, 2);
  EXPECT_EQ(nlohmann::json::parse(run("smmforge info --json true").out)
                .at("program")
                .at("can_be_taken_over"),
            false);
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
