// Where this process runs its kernels, and the files of the build.
#pragma once

#include <filesystem>

namespace smmforge::test {

enum class Place { kCpu, kShim, kGpu };

Place place();

// Relative to the build folder, such as "bin/smmforge".
std::filesystem::path built(const std::string& name);

// An empty folder that goes when the process ends.
std::filesystem::path scratch_folder();

}  // namespace smmforge::test
