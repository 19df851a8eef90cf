// A capture of one launch of a user's kernel, which is format 3 of docs/formats.md. It holds all
// that the tuner needs, so the user's program and its callbacks take no part in tuning.
#pragma once

#include <filesystem>

#include "generator/user/arguments.hpp"
#include "generator/user/family.hpp"

namespace smmforge::user {

inline constexpr std::string_view kCaptureHead = "smmforge capture 3\n";
inline constexpr int64_t kMostCapturedBytes = int64_t{16} << 30;

// An array keeps its distance from such a boundary, because a candidate may rely on alignment.
inline constexpr int64_t kKeptAlignment = 256;

using Download = std::function<void(void* to, const void* from, size_t bytes)>;

// Returns the bytes of the file. Every array must have its length, unless it is null. Arrays that
// overlap are stored as one buffer.
std::string format_capture(const Problem& problem, const DeviceInfo& device,
                           const Signature& signature, Arguments arguments,
                           const Download& download);

struct CapturedLaunch {
  struct Buffer {
    int64_t misalignment;
    std::string_view bytes;
  };

  // An array's `data` is null here. The kernel does not write to one of Passing::kConstArray.
  struct Placed {
    Argument argument;
    int64_t buffer;  // It is -1 for a value and for a null pointer.
    int64_t offset;
  };

  std::shared_ptr<const void> memory;  // The buffers and the values point into this.
  std::unique_ptr<UserFamily> family;
  Problem problem;
  std::vector<Buffer> buffers;
  std::vector<Placed> arguments;
  std::string fingerprint;  // It covers everything but the source and the contents of the arrays.
};

// Returns null if the file is not a capture of this kind, and refuses one that is damaged.
std::shared_ptr<const CapturedLaunch> read_captured_launch(const std::filesystem::path& file);

}  // namespace smmforge::user
