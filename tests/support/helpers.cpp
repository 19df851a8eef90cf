#include "tests/support/helpers.hpp"

#include <sys/wait.h>

#include <fstream>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge::test {

namespace fs = std::filesystem;

testing::Matcher<std::function<void()>> fails_with(const std::string& words) {
  return testing::ThrowsMessage<std::exception>(testing::HasSubstr(words));
}

std::string warnings_of(const std::function<void()>& call) {
  testing::internal::CaptureStderr();
  try {
    call();
  } catch (...) {
    testing::internal::GetCapturedStderr();
    throw;
  }
  return testing::internal::GetCapturedStderr();
}

fs::path file_with(const std::string& name, const std::string& contents) {
  fs::path file = scratch_folder() / name;
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string contents_of(const fs::path& file) { return read_file(file, SIZE_MAX); }

Outcome run(const std::string& command, const fs::path& folder) {
  const fs::path logs = scratch_folder();
  const int status =
      std::system(text("cd '{0}' && PATH='{1}':$PATH && ({2}) >'{3}/out' 2>'{3}/err'",
                       folder.string(), built("bin").string(), command, logs.string())
                      .c_str());
  return {WEXITSTATUS(status), contents_of(logs / "out"), contents_of(logs / "err")};
}

bool ran_in_another_process() {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  if (all.test_to_run_count() == 1) return false;
  const testing::TestInfo& test = *all.current_test_info();
  const std::string on = place() == Place::kCpu ? "cpu" : "shim";
  const Outcome outcome = run("smmforge-tests --on=" + on +
                              " --gtest_filter=" + test.test_suite_name() + "." + test.name());
  EXPECT_THAT(outcome.out, testing::HasSubstr("PASSED  ] 1 test")) << outcome.err;
  return true;
}

fs::path shared(const std::string& name) {
  const char* folder = std::getenv("SHARED_DIR");
  return folder == nullptr ? fs::path() : fs::path(folder) / name;
}

}  // namespace smmforge::test
