// Compiled kernels on disk, one checksummed file each. Nothing here locks or throws: an entry that
// cannot be read is a miss, and one that cannot be written is a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/settings.hpp"

namespace smmforge {

// 32 hexadecimal digits.
std::string digest(std::string_view bytes);

class DiskCache {
 public:
  // With no folder it keeps nothing.
  explicit DiskCache(const Settings& settings)
      : directory_(settings.cache_dir),
        most_bytes_(static_cast<uintmax_t>(settings.cache_megabytes) << 20) {}

  const std::filesystem::path& directory() const { return directory_; }

  std::optional<std::string> load(const std::string& key) const;

  // `label` is one line that tells a person what the entry is. The oldest entries make room.
  void store(const std::string& key, std::string_view label, std::string_view image) const;

  // The cache also remembers the hash of the source with which each user's kernel was last made.
  // That is how `smmforge info` knows which of its records are stale. It is empty if unknown.
  void note_source(std::string_view family, const std::string& hash) const;
  std::string last_source(std::string_view family) const;

  struct Entry {
    std::filesystem::path file;
    uintmax_t bytes;
    std::filesystem::file_time_type written;

    double age() const;  // in seconds
    bool is_temporary() const { return file.extension() == ".tmp"; }
    bool may_have_a_writer() const { return is_temporary() && age() < 3600; }
  };

  // The newest first. This includes temporaries that a killed writer left.
  std::vector<Entry> entries() const;

  // Nothing if the entry is damaged.
  static std::optional<std::string> label_of(const Entry& entry);

  // Removes the oldest entries beyond the size, and returns how many.
  int shrink_to(uintmax_t bytes) const;

 private:
  void make_directory() const;
  void make_room(uintmax_t added) const;

  std::filesystem::path directory_;
  uintmax_t most_bytes_;
};

}  // namespace smmforge
