// Whole-file reads and writes that are safe on a file system shared by many processes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace smmforge {

// Fails, naming the file and the cause, if it cannot be read or is longer than `limit` bytes.
std::string read_file(const std::filesystem::path& file, size_t limit);

// Readers see the old file or the whole new one, even if this process dies or others race it.
void publish_file(const std::filesystem::path& file, std::string_view bytes, int mode);

}  // namespace smmforge
