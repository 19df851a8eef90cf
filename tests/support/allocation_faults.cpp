#include "tests/support/allocation_faults.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

namespace smmforge::test {
namespace {

std::atomic<int64_t> live_allocations = 0;

// Of this thread's allocations, those from `first` to before `end` fail.
struct AllocationFaults {
  int64_t made = 0;
  int64_t first = 0;
  int64_t end = 0;
};
thread_local AllocationFaults allocation_faults;

struct FaultyRun {
  int64_t allocations;
  int64_t left_behind;
};

FaultyRun run_with(AllocationFaults faults, const std::function<smmforge_status()>& call) {
  const int64_t before = live_allocations;
  allocation_faults = faults;
  const smmforge_status status = call();
  const int64_t made = std::exchange(allocation_faults, {}).made;
  if (status != SMMFORGE_OK) {
    EXPECT_EQ(status, SMMFORGE_OUT_OF_MEMORY) << smmforge_last_error();
    EXPECT_THAT(smmforge_last_error(), testing::HasSubstr("out of memory"));
  }
  EXPECT_EQ(call(), SMMFORGE_OK) << smmforge_last_error();
  return {made, live_allocations - before};
}

}  // namespace

int expect_clean_failures(const std::function<smmforge_status()>& call) {
  run_with({}, call);
  for (int first = 0; !testing::Test::HasFailure(); ++first) {
    for (const int64_t end : {first + int64_t{1}, INT64_MAX}) {
      SCOPED_TRACE(testing::Message() << "allocations " << first << " to " << end << " fail");
      const FaultyRun run = run_with({0, first, end}, call);
      if (run.allocations <= first) return first;
      // What is made once, such as room for the message, is no leak.
      if (run.left_behind > 0) {
        EXPECT_LE(run_with({0, first, end}, call).left_behind, 0);
      }
    }
  }
  return 0;
}

}  // namespace smmforge::test

// The standard library's array and nothrow forms call these, and so does code in shared libraries.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t bytes) {
  auto& faults = smmforge::test::allocation_faults;
  const auto spares = smmforge::test::spares_allocations;
  const int64_t number = spares != nullptr && spares() ? -1 : faults.made++;
  void* memory = number >= faults.first && number < faults.end ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  ++smmforge::test::live_allocations;
  return memory;
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) --smmforge::test::live_allocations;
  std::free(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept { operator delete(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
