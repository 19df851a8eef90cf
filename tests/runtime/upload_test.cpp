// Uploads, and the pinned pages that they pass through.
#include <sched.h>

#include <numeric>
#include <thread>

#include "generator/core/error.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/cuda/pages.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"

namespace smmforge::test {
namespace {

std::vector<int> counting(size_t count, int first) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// Queues all uploads before it reads any back.
void expect_to_arrive(Backend& backend, const std::vector<size_t>& counts, Stream stream) {
  std::vector<Buffer> copies;
  copies.reserve(counts.size());
  for (int first = 0; const size_t count : counts) {
    copies.push_back(backend.copy_of(counting(count, first++).data(), count * sizeof(int),
                                     Lifetime::kCall, stream));
  }
  for (int i = 0; i < std::ssize(counts); ++i) {
    std::vector<int> read(counts[i]);
    backend.download(read.data(), copies[i].as(), counts[i] * sizeof(int), stream);
    EXPECT_TRUE(read == counting(counts[i], i)) << "upload " << i;
  }
}

using ConformanceUpload = OnDevice;

TEST_F(ConformanceUpload, SizesAroundThoseOfThePagesArriveWhole) {
  OwnRunner runner(settings, *device);
  expect_to_arrive(*runner.context().backend, {1, 16384, 16385, 262144, 262145, 600011, 7},
                   runner.cuda_stream());
}

TEST_F(ConformanceUpload, CopiesOnSeveralThreadsArriveWhole) {
  settings.threads = 3;
  OwnRunner runner(settings, *device);
  expect_to_arrive(*runner.context().backend, {1 << 20, 3000017, 5, 1572865}, runner.cuda_stream());
}

TEST_F(ConformanceUpload, AFailureOnAnyThreadReachesTheCaller) {
  settings.threads = 3;
  OwnRunner runner(settings, *device);
  Backend& backend = *runner.context().backend;
  constexpr size_t kBytes = 8 << 20;
  const Buffer buffer = backend.allocate(kBytes, Lifetime::kCall, runner.cuda_stream());
  const Fill fill = [](void* /*to*/, size_t first, size_t count) {
    if (first + count == kBytes) refuse("the last piece is bad");
  };
  EXPECT_THAT([&] { backend.gather(buffer.as(), kBytes, 1, fill, runner.cuda_stream()); },
              fails_with("the last piece is bad"));
}

// The pieces start and end at odd places, and some reach across several pinned ranges.
void expect_round_trips_through_pinnable(Backend& backend, Stream stream) {
  constexpr size_t kCount = 6'000'000;
  std::vector<int> host(2 * kCount);
  const auto pinning = backend.make_pinnable(host.data(), host.size() * sizeof(int), stream);
  for (const size_t count : {size_t{5}, size_t{300'001}, kCount - 9, size_t{17}}) {
    const std::vector<int> values = counting(count, static_cast<int>(count));
    std::ranges::copy(values, host.begin() + 3);
    const Buffer copy = backend.copy_of(&host[3], count * sizeof(int), Lifetime::kCall, stream);
    backend.download(&host[kCount + 9], copy.as(), count * sizeof(int), stream);
    EXPECT_TRUE(std::equal(values.begin(), values.end(), host.begin() + kCount + 9)) << count;
  }
}

TEST_F(ConformanceUpload, CopiesWithPinnableMemoryArriveWhole) {
  OwnRunner runner(settings, *device);
  expect_round_trips_through_pinnable(*runner.context().backend, runner.cuda_stream());
}

TEST(ThreadPool, ThreadsOfAPinnedHostRunOnTheCoresThatItLends) {
  if (usable_cores() < 2) GTEST_SKIP() << "there is one core";
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &all)) cores.push_back(core);
  }
  std::array<cpu_set_t, 2> seen{};
  std::thread([&] {
    CPU_SET(cores[0], &seen[0]);
    sched_setaffinity(0, sizeof all, &seen[0]);
    lend_cores(cores);
    ThreadPool(2).run(2, [&](int part, int) { sched_getaffinity(0, sizeof all, &seen[part]); });
  }).join();
  EXPECT_EQ(CPU_COUNT(&seen[0]), 1);
  EXPECT_TRUE(CPU_EQUAL(&seen[1], &all));
}

using StandInUpload = OnDevice;

TEST_F(StandInUpload, PinnableMemoryIsPinnedOnceAndUnpinnedAtItsEnd) {
  OwnRunner runner(settings, *device);
  const auto count = STANDIN(standin_calls);
  const auto pinned_before = count("cuMemHostRegister");
  const auto unpinned_before = count("cuMemHostUnregister");
  expect_round_trips_through_pinnable(*runner.context().backend, runner.cuda_stream());
  const auto pinned = count("cuMemHostRegister") - pinned_before;
  EXPECT_THAT(pinned, testing::AllOf(testing::Ge(6), testing::Le(8)));
  EXPECT_EQ(count("cuMemHostUnregister") - unpinned_before, pinned);
}

TEST_F(StandInUpload, MemoryThatCannotBePinnedIsCopiedAllTheSame) {
  OwnRunner runner(settings, *device);
  STANDIN(standin_fail_next)("cuMemHostRegister", CUDA_ERROR_OUT_OF_MEMORY);
  expect_round_trips_through_pinnable(*runner.context().backend, runner.cuda_stream());
}

TEST_F(StandInUpload, ASlowStreamDoesNotMakeOthersPinMore) {
  Pages pages(64);
  const std::array taken{pages.take(), pages.take()};
  for (const Pages::Page& page : taken) pages.give_back(page);
  STANDIN(standin_fail_next)("cuEventQuery", CUDA_ERROR_NOT_READY);
  EXPECT_EQ(pages.take().memory, taken[1].memory);
}

TEST_F(StandInUpload, ABacklogPinsABoundedNumberOfPages) {
  OwnRunner runner(settings, *device);
  Backend& backend = *runner.context().backend;
  const Buffer busy = backend.allocate(1, Lifetime::kCall, runner.cuda_stream());
  for (int i = 0; i < 10000; ++i) backend.clear(busy.as(), 1, runner.cuda_stream());
  const auto before = STANDIN(standin_calls)("cuMemHostAlloc");
  expect_to_arrive(backend, std::vector<size_t>(300, 5), runner.cuda_stream());
  const auto pinned = STANDIN(standin_calls)("cuMemHostAlloc") - before;
  EXPECT_GT(pinned, 100);  // earlier tests may have left a few pages
  EXPECT_LE(pinned, 128);
}

}  // namespace
}  // namespace smmforge::test
