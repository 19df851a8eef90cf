// smmforge-tests [--on=cpu|shim|gpu] [GoogleTest's flags]
//
// Suites named Conformance* run in each of the three places, StandIn* on the shim, and the others
// on the CPU. The choice is made through the environment, so that child processes share it.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>

#include "runtime/core/jit/background.hpp"
#include "tests/support/place.hpp"

namespace smmforge::test {
namespace {

namespace fs = std::filesystem;

Place chosen_place = Place::kCpu;
fs::path scratch_root;

void clear_own_variables() {
  std::vector<std::string> names;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string name(*each, std::strchr(*each, '='));
    if (name.starts_with("SMMFORGE_") && name != "SMMFORGE_NVRTC") names.push_back(name);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

void enter(const std::string& name) {
  clear_own_variables();
  unsetenv("OMP_NUM_THREADS");
  chosen_place = name == "shim" ? Place::kShim : (name == "gpu" ? Place::kGpu : Place::kCpu);
  setenv("SMMFORGE_BACKEND", place() == Place::kCpu ? "cpu" : "cuda", 1);
  setenv("SMMFORGE_CACHE_DIR", (scratch_root / "cache").c_str(), 1);
  setenv("RC_PARAMS", "seed=1", 0);
  if (place() != Place::kShim) return;
  setenv("LD_LIBRARY_PATH", built("tests/standin").c_str(), 1);
  // Tests that run side by side must not wait for one another's turns on the GPU.
  setenv("STANDIN_MACHINE", std::to_string(getpid()).c_str(), 1);
  setenv("SMMFORGE_NVRTC", built("tests/standin/libstandin_nvrtc.so").c_str(), 1);
  // The real cuBLAS needs the real driver. The tests of the dense route ask for the stand-in, and
  // the others cover the routes that serve without it.
  setenv("SMMFORGE_CUBLAS", "none", 1);
  setenv("SMMFORGE_CUFFT", built("tests/standin/libcuda.so.1").c_str(), 1);
  setenv("SMMFORGE_CUSOLVER", built("tests/standin/libcuda.so.1").c_str(), 1);
  // Once it is loaded, its soname answers every later request for the driver.
  if (dlopen(built("tests/standin/libcuda.so.1").c_str(), RTLD_NOW) == nullptr) {
    throw std::runtime_error(dlerror());
  }
}

// Lets one process run many tests: each finds the environment as the first did, and no compile
// under way. Only the conformance tests share a kernel cache.
class FreshEnvironment final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    await_background(std::chrono::minutes(5));
    saved_.clear();
    for (char** each = environ; *each != nullptr; ++each) saved_.emplace_back(*each);
    if (std::string_view(test.test_suite_name()).find("Conformance") == std::string_view::npos)
      setenv("SMMFORGE_CACHE_DIR", (scratch_folder() / "cache").c_str(), 1);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    clearenv();
    for (const std::string& each : saved_) {
      const size_t equals = each.find('=');
      setenv(each.substr(0, equals).c_str(), each.substr(equals + 1).c_str(), 1);
    }
  }

  std::vector<std::string> saved_;
};

const char* suites_here() {
  if (place() == Place::kCpu) return "-StandIn*";
  return place() == Place::kShim ? "Conformance*:StandIn*" : "Conformance*";
}

}  // namespace

Place place() { return chosen_place; }

fs::path built(const std::string& name) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / name;
}

fs::path scratch_folder() {
  std::string pattern = scratch_root / "XXXXXX";
  return mkdtemp(pattern.data());
}

}  // namespace smmforge::test

int main(int argc, char** argv) try {
  using namespace smmforge::test;
  testing::InitGoogleTest(&argc, argv);
  std::string pattern = fs::temp_directory_path() / "smmforge-test-XXXXXX";
  scratch_root = mkdtemp(pattern.data());
  enter(argc > 1 ? std::string(argv[1]).substr(std::strlen("--on=")) : "cpu");
  if (GTEST_FLAG_GET(filter) == "*") GTEST_FLAG_SET(filter, suites_here());
  testing::UnitTest::GetInstance()->listeners().Append(new FreshEnvironment);
  const int status = RUN_ALL_TESTS();
  std::error_code ignored;
  fs::remove_all(scratch_root, ignored);
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
