// Offloading, under a toy host whose ranks are threads.
#include "runtime/offload/session.hpp"

#include <sys/resource.h>

#include "generator/core/error.hpp"
#include "runtime/offload/journal.hpp"
#include "tests/offload/running_sum.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/standin.hpp"
#include "tests/support/thread_ranks.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The contexts that have computed anything, one for each process that has driven a device.
struct Drivers {
  std::mutex mutex;
  std::set<uint64_t> contexts;
  std::atomic<int> warmed_up = 0;
} drivers;

// A collective routine: the sum of one number from each rank. A negative number is an error, and 7
// makes the leader wait until a sleeping rank has let MPI make progress.
void compute_total(offload::Task& task) {
  {
    const std::lock_guard lock(drivers.mutex);
    drivers.contexts.insert(task.context.serial);
  }
  Backend& backend = *task.context.backend;
  const Buffer scratch = backend.allocate(8 << 20, Lifetime::kCall, backend.own_stream(nullptr));
  double own = 0;
  for (offload::Reader& request : task.requests) {
    const auto number = request.get<double>();
    if (number < 0) refuse("{} is negative", number);
    while (number == 7 && ThreadRank::progress_made == 0) std::this_thread::yield();
    own += number;
  }
  double total = own;
  const std::vector<std::span<const double>> to_all(task.leaders.size(), std::span(&own, 1));
  for (const offload::Words& theirs : task.leaders.exchange(to_all))
    total += theirs.empty() ? 0 : theirs.front();
  task.reply.put(total);
}

const offload::Routine kTotal{"total", Subject::kProducts, compute_total};

class TotalCall final : public offload::Call {
 public:
  TotalCall(const offload::Communicator& ranks, double& number) : ranks_(ranks), number_(number) {}

  const offload::Communicator* communicator() const override { return &ranks_; }

  offload::Cost cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) override {
    return {.flops = 1e13, .gpu_seconds = 1};
  }

  void write_request(offload::Outbox& request, const offload::Placement& /*placement*/,
                     ThreadPool& /*threads*/) override {
    request.put(number_);
  }

  void read_reply(offload::Reader reply, ThreadPool& /*threads*/) override {
    ours_ = reply.get<double>();
  }

  offload::Difference compare_with_host() override { return {std::abs(ours_ - number_), 1e-12}; }
  void commit(ThreadPool& /*threads*/) noexcept override { number_ = ours_; }

 private:
  const offload::Communicator& ranks_;
  double& number_;
  double ours_ = 0;
};

// One rank of the toy program.
class Toy final : public offload::Host {
 public:
  Toy(const ThreadRank& ranks, const PreloadSettings& settings, std::optional<int> gpu)
      : world(ranks), gpu_(gpu), session_(*this, ranks.rank(), settings) {
    session_.agree(ranks.size() > 1 ? ranks.split(true, ranks.rank()) : nullptr);
  }

  ~Toy() override { session_.finish(); }

  std::string name() const override { return "Toy 1.0"; }
  std::optional<int> gpu() const override { return gpu_; }

  std::span<const offload::Routine* const> routines() const override {
    static const std::array rows{&kTotal, &kRunningSum};
    return rows;
  }

  double total(const offload::Communicator& ranks, double number, double hosts_error = 0) {
    session_.take_over(
        kTotal, [&] { return std::make_unique<TotalCall>(ranks, number); },
        [&] {
          ranks.sum({&number, 1});
          number += hosts_error;
        });
    return number;
  }

  std::vector<double> running_sum(std::vector<double> values) {
    session_.take_over(
        kRunningSum, [&] { return std::make_unique<RunningSumCall>(values); },
        [&] {
          sum_.resize(values.size());
          std::ranges::transform(sum_, values, sum_.begin(), std::plus{});
          values = sum_;
        });
    return values;
  }

  offload::Session& session() { return session_; }

  const ThreadRank& world;

 private:
  std::optional<int> gpu_;
  std::vector<double> sum_;
  offload::Session session_;
};

TEST(TakeSetting, ListsSubjectsInAnyCaseAndRefusesOtherWords) {
  NEEDS_A_FRESH_PROCESS();
  const auto spelt = [](const char* value) {
    setenv("SMMFORGE_TAKE", value, 1);
    return PreloadSettings::from_environment().spelt();
  };
  EXPECT_THAT(spelt(""), HasSubstr("TAKE=best "));
  EXPECT_THAT(spelt("Waves, grids"), HasSubstr("TAKE=all,grids,waves "));
  EXPECT_THAT(spelt("dense,best"), HasSubstr("TAKE=best,dense "));
  EXPECT_THAT([&] { spelt("grid"); }, fails_with("or a list of: "));
  EXPECT_THAT([&] { spelt("all,none"); }, fails_with("SMMFORGE_TAKE is 'all,none'"));
}

class Offload : public testing::Test {
 protected:
  void SetUp() override {
    drivers.contexts.clear();
    drivers.warmed_up = ThreadRank::progress_made = 0;
  }

  // Runs the program, and keeps its summary and what `smmforge run` would hear of it.
  void run_toy(int ranks, const std::function<void(Toy&)>& program) {
    const offload::Journal journal;
    summary = warnings_of([&] {
      on_thread_ranks(ranks, [&](const ThreadRank& rank) {
        PreloadSettings own = settings;
        own.journal = journal.spelt_address();
        if (adjust) adjust(rank.rank(), own);
        Toy toy(rank, own, hosts_gpu);
        program(toy);
      });
    });
    ledger = journal.read();
  }

  PreloadSettings settings{.take = Take::kAll};
  std::function<void(int rank, PreloadSettings&)> adjust;
  std::optional<int> hosts_gpu;
  std::string summary;
  offload::Ledger ledger;
};

using StandInOffload = Offload;

void sum_up_alone(Toy& toy) {
  const double rank = toy.world.rank();
  for (int call = 1; call <= 1 + rank; ++call)
    EXPECT_THAT(toy.running_sum({1, rank}), ElementsAre(call, call * rank));
}

TEST_F(Offload, ALocalRoutineKeepsEachRanksDataBetweenItsCalls) {
  run_toy(3, sum_up_alone);
  EXPECT_EQ(ledger.routine("running_sum").taken, 1 + 2 + 3);
  EXPECT_THAT(summary, HasSubstr("with 3 ranks in 1 pool\n"));
  EXPECT_THAT(summary, HasSubstr("Toy 1.0, smmforge "));
  EXPECT_THAT(summary, HasSubstr("SMMFORGE_TAKE=all"));
}

TEST_F(StandInOffload, ALocalRoutineKeepsItsDataOnTheGpu) {
  run_toy(3, sum_up_alone);
  EXPECT_EQ(ledger.routine("running_sum").taken, 1 + 2 + 3);
  EXPECT_THAT(summary, HasSubstr("ran on Stand-in-90"));
  EXPECT_THAT(summary, HasSubstr("driver for CUDA 13.0"));
}

TEST(Outbox, KeepsItsMessageWhenItGrowsAndReadersFollow) {
  offload::Segment::Address published;
  offload::Outbox outbox(published, true);
  offload::OutboxView view;
  outbox.put(1.5);
  EXPECT_EQ(*view.words(published), 1.5);
  constexpr size_t kWords = 50'000'000;
  outbox.append(kWords)[kWords - 1] = 2.5;
  EXPECT_EQ(view.words(published)[0], 1.5);
  EXPECT_EQ(view.words(published)[kWords], 2.5);
}

// The odd ranks call on a communicator that has no leader in it.
void sum_in_two_groups(Toy& toy) {
  const int rank = toy.world.rank();
  const auto group = toy.world.split(rank % 2 == 1, -rank);
  for (int call = 0; call < 2 + rank % 2; ++call)
    EXPECT_EQ(toy.total(*group, rank + call), (rank % 2 == 1 ? 9 : 6) + 3 * call);
  EXPECT_EQ(toy.total(toy.world, rank), 15);
}

TEST_F(Offload, OneProcessDrivesTheDeviceForAllGroupsAndAllAreCounted) {
  run_toy(6, sum_in_two_groups);
  EXPECT_EQ(drivers.contexts.size(), 1);
  EXPECT_EQ(ledger.routine("total").taken, 2 + 3 + 1);
  EXPECT_THAT(summary, testing::ContainsRegex("6 ranks in 1 pool\n.*total +6 +0"));
}

TEST_F(Offload, LeadersTalkThroughTheirDelegates) {
  settings.pool = 2;
  run_toy(6, sum_in_two_groups);
  EXPECT_EQ(drivers.contexts.size(), 3);
  EXPECT_EQ(ledger.routine("total").taken, 2 + 3 + 1);
  EXPECT_THAT(summary, HasSubstr("6 ranks in 3 pools"));
}

TEST_F(Offload, AFailureInOnePoolIsForwardedOnAllRanks) {
  settings.pool = 2;
  run_toy(4, [](Toy& toy) {
    const int rank = toy.world.rank();
    EXPECT_EQ(toy.total(toy.world, rank == 3 ? -5 : 1), -2);
    EXPECT_EQ(toy.total(*toy.world.split(rank % 2 == 1, rank), rank >= 2 ? -5 : 1), -4);
    EXPECT_EQ(toy.total(toy.world, 1), 4);
  });
  EXPECT_THAT(ledger.routine("total").reasons, ElementsAre(testing::Pair("-5 is negative", 3)));
  EXPECT_EQ(ledger.routine("total").taken, 1);
}

TEST_F(Offload, TheDefaultTakesOnlyWhatPays) {
  settings.take = Take::kBest;
  run_toy(2, [](Toy& toy) {
    EXPECT_EQ(toy.total(toy.world, 1), 2);
    EXPECT_THAT(toy.running_sum({3}), ElementsAre(3));
  });
  EXPECT_EQ(ledger.routine("total").taken, 1);
  EXPECT_EQ(ledger.routine("running_sum").reasons["too small to gain"], 2);
}

TEST_F(Offload, OnlyTheSubjectsThatAllRanksListAreTaken) {
  adjust = [](int rank, PreloadSettings& own) {
    if (rank == 1) own.subjects = 1U << static_cast<int>(Subject::kGrids);
  };
  run_toy(2, [](Toy& toy) { EXPECT_EQ(toy.total(toy.world, 1), 2); });
  EXPECT_EQ(ledger.routine("total").reasons["SMMFORGE_TAKE leaves it out"], 1);
  EXPECT_THAT(summary, HasSubstr("SMMFORGE_TAKE=all,grids"));
}

TEST_F(Offload, RanksThatDifferUseTheMostCautiousSettings) {
  const auto program = [](Toy& toy) { EXPECT_EQ(toy.total(toy.world, 1), 3); };
  adjust = [](int rank, PreloadSettings& own) { own.verify = rank == 1; };
  run_toy(3, program);
  EXPECT_THAT(summary, HasSubstr("settings differ"));
  EXPECT_THAT(summary, HasSubstr("verdict: passed"));

  adjust = [](int rank, PreloadSettings& own) { own.take = rank == 2 ? Take::kNone : Take::kAll; };
  run_toy(3, program);
  EXPECT_EQ(ledger.routine("total").reasons["SMMFORGE_TAKE is none"], 1);
}

TEST_F(Offload, ADifferenceOnAnyRankFailsTheVerdictAndTheHostsResultStays) {
  settings.verify = true;
  run_toy(3, [](Toy& toy) {
    const double error = toy.world.rank() == 2 ? 0.5 : 0;
    EXPECT_EQ(toy.total(toy.world, 1, error), 3 + error);
    EXPECT_EQ(toy.total(toy.world, 1), 3);
  });
  EXPECT_EQ(ledger.routine("total").difference, 0.5);
  EXPECT_THAT(summary, HasSubstr("verdict: FAILED. 1 of the 2 calls"));
  EXPECT_THAT(ledger.report(), HasSubstr(R"("verdict": "failed")"));
}

TEST_F(Offload, RanksThatCannotReachTheJournalAreCountedInIt) {
  adjust = [](int rank, PreloadSettings& own) {
    if (rank != 1) own.journal = "";
  };
  run_toy(3, sum_up_alone);
  EXPECT_EQ(ledger.routine("running_sum").taken, 1 + 2 + 3);
  EXPECT_THAT(ledger.report(), HasSubstr(R"("complete": true)"));
}

TEST_F(Offload, SleepingRanksLetMpiMakeProgress) {
  run_toy(2, [](Toy& toy) { EXPECT_EQ(toy.total(toy.world, 7), 14); });
  EXPECT_EQ(ledger.routine("total").taken, 1);
}

TEST_F(Offload, PoolsHoldUnderALimitOnTheSizeOfFiles) {
  NEEDS_A_FRESH_PROCESS();
  const rlimit limit{1 << 16, 1 << 16};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
  run_toy(2, [](Toy& toy) {
    const std::vector<double> many(1'000'000, 2);
    EXPECT_TRUE(toy.running_sum(many) == many);
  });
  EXPECT_THAT(summary, testing::ContainsRegex("2 ranks in 1 pool\n.*running_sum +2 +0"));
}

TEST_F(Offload, ALeaderMayUseTheCoresOfItsPool) {
  NEEDS_A_FRESH_PROCESS();
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "there is only one core";
  adjust = [&](int rank, PreloadSettings& /*own*/) {
    cpu_set_t one{};
    for (int core = 0, seen = 0; CPU_COUNT(&one) == 0; ++core) {
      if (CPU_ISSET(core, &all) && seen++ == rank) CPU_SET(core, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
  };
  run_toy(2, [](Toy& toy) {
    toy.total(toy.world, 1);
    EXPECT_EQ(usable_cores(), 2);
  });
}

TEST_F(StandInOffload, EachGpuHasOneLeaderWhichWarmsItUp) {
  NEEDS_A_FRESH_PROCESS();
  setenv("STANDIN_ARCHS", "90,90",
         1);  // These have one address on the bus, as slices under MIG do.
  // The leaders need not be the node's first ranks.
  adjust = [](int rank, PreloadSettings& own) { own.local_rank = 2 + rank; };
  run_toy(4, [](Toy& toy) {
    toy.session().prepare(offload::Preparations::Need::kFirstCall,
                          [](const ops::Context& /*context*/) {
                            ++drivers.warmed_up;
                            refuse("a preparation's failure is dropped");
                          });
    EXPECT_EQ(toy.total(toy.world, 1), 4);
  });
  EXPECT_THAT(summary, HasSubstr("4 ranks in 2 pools"));
  EXPECT_EQ(drivers.warmed_up, 2);
}

TEST_F(StandInOffload, SpareMemoryGoesBackToAHostThatUsesTheGpu) {
  NEEDS_A_FRESH_PROCESS();
  run_toy(1, [](Toy& toy) {
    toy.total(toy.world, 1);
    EXPECT_GE(STANDIN(standin_spare)(), 8 << 20)
        << "a host with no GPU leaves it for the next call";
    toy.total(toy.world, -1);
    EXPECT_EQ(STANDIN(standin_spare)(), 0) << "a forward comes after the memory is back";
  });
  hosts_gpu = 0;
  run_toy(2, [](Toy& toy) {
    toy.total(toy.world, 1);
    EXPECT_LE(STANDIN(standin_spare)(), (256 << 20) / 32);
  });
  run_toy(1, [](Toy& toy) {
    const auto device = open_gpu(0);
    void* const hosts = device->allocate(Space::kDevice, 200 << 20);
    toy.total(toy.world, 1);
    EXPECT_EQ(STANDIN(standin_spare)(), 0) << "a host that has filled most of it gets all";
    device->release(Space::kDevice, hosts);
  });
}

}  // namespace
}  // namespace smmforge::test
