// Whole-file reads and writes that are safe on a file system shared by many processes.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace smmforge {

// Fails, naming the file and the cause, if it cannot be read or is longer than `limit` bytes.
std::string read_file(const std::filesystem::path& file, size_t limit);

// For the handler around a reader. Throws again, with the true cause if memory ran out or the file
// is compressed.
[[noreturn]] void rethrow_for(const std::filesystem::path& file);

// The file, or those in the folder that have the extension in any letter case. Warns of one that is
// there only in compressed form.
std::set<std::filesystem::path> files_at(const std::filesystem::path& path,
                                         std::string_view extension);

// Readers see the old file or the whole new one, even if this process dies or others race it.
void publish_file(const std::filesystem::path& file, std::string_view bytes, int mode);

// Writes where a user asked. No name and `-` are standard output, and a name such as /dev/stderr is
// that open stream. A plain file is published, and keeps its mode and group.
void write_output(const std::filesystem::path& file, std::string_view bytes);

// Whether write_output would add to a stream, pipe or device, and not replace a file.
bool is_stream(const std::filesystem::path& file);
bool is_standard_output(const std::filesystem::path& file);

// Fails where write_output would, as far as that can be known before the work is done.
void check_writable(const std::filesystem::path& file);

}  // namespace smmforge
