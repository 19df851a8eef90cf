// Reads a user's source with everything that it includes, and compiles it without a GPU.
#pragma once

#include "generator/user/arguments.hpp"
#include "generator/user/family.hpp"
#include "runtime/core/settings.hpp"

namespace smmforge::user {

struct SourceRequest {
  std::string entry;
  std::optional<std::string> text;  // Without it, the file is read.
  std::filesystem::path file;       // Messages name it, and headers are looked for beside it.
  std::vector<std::string> options;
};

// The headers are read now, from the folders of any -I options too. So the cache's key covers them,
// and a capture holds them. Only those of the CUDA toolkit are left for NVRTC to find.
Source read_source(const SourceRequest& request);

// These go through the kernel cache. The first refuses an architecture that NVRTC does not have.
std::string cubin_of(const Variant& variant, int arch, const Settings& settings);
Signature signature_of(const Variant& variant, int arch, const Settings& settings);

}  // namespace smmforge::user
