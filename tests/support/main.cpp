// smmforge-tests [--on=cpu|shim|gpu] [GoogleTest's flags]
//
// Suites named Conformance* run in each of the three places, StandIn* on the shim, and the others
// on the CPU. The choice is made through the environment, so that child processes share it.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>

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
  setenv("SMMFORGE_NVRTC", built("tests/standin/libstandin_nvrtc.so").c_str(), 1);
  // Once it is loaded, its soname answers every later request for the driver.
  if (dlopen(built("tests/standin/libcuda.so.1").c_str(), RTLD_NOW) == nullptr) {
    throw std::runtime_error(dlerror());
  }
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
  const int status = RUN_ALL_TESTS();
  std::error_code ignored;
  fs::remove_all(scratch_root, ignored);
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
