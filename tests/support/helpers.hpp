// Files, commands and failures in tests.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/place.hpp"

namespace smmforge::test {

// Matches a callable that throws with these words in its message.
testing::Matcher<std::function<void()>> fails_with(const std::string& words);

// What the call writes to standard error.
std::string warnings_of(const std::function<void()>& call);

// A new file in a folder of its own.
std::filesystem::path file_with(const std::string& name, const std::string& contents);
std::string contents_of(const std::filesystem::path& file);

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Runs a shell command in the folder, with the build's programs first on the path.
Outcome run(const std::string& command, const std::filesystem::path& folder = scratch_folder());

// Unless the current test is this process's only one, runs it in another.
bool ran_in_another_process();

// For a test that needs the driver or a drop-in as it first finds them, or that spoils them.
#define NEEDS_A_FRESH_PROCESS() \
  if (ran_in_another_process()) return

// The file or folder under SHARED_DIR, which holds outside data. Empty if the variable is not set.
std::filesystem::path shared(const std::string& name);

#define SKIP_WITHOUT_SHARED() \
  if (shared("").empty()) GTEST_SKIP() << "SHARED_DIR is not set"

}  // namespace smmforge::test
