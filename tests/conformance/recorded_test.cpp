// Stacks recorded from DBCSR and CP2K, which are kept outside the project.
#include "tests/support/on_device.hpp"
#include "tuning/readers/stack_file.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using ConformanceRecorded = OnDevice;

TEST_F(ConformanceRecorded, StacksMatchTheReference) {
  SKIP_WITHOUT_SHARED();
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(shared("workloads/stacks"))) {
    EXPECT_TRUE(is_right(StackWorkload(compacted(read_stack_file(file))))) << file;
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace smmforge::test
