// Compiled kernels on disk, one checksummed file each. Nothing here locks or throws: an entry that
// cannot be read is a miss, and one that cannot be written is a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace smmforge {

// 32 hexadecimal digits.
std::string digest(std::string_view bytes);

class DiskCache {
 public:
  // An empty path gives a cache that keeps nothing.
  explicit DiskCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

  const std::filesystem::path& directory() const { return directory_; }

  std::optional<std::string> load(const std::string& key) const;

  // `label` is one line that tells a person what the entry is.
  void store(const std::string& key, std::string_view label, std::string_view image) const;

  struct Entry {
    std::filesystem::path file;
    uintmax_t bytes;
    std::filesystem::file_time_type written;
  };

  // The newest first. This includes temporaries that a killed writer left.
  std::vector<Entry> entries() const;

  // Nothing if the entry is damaged.
  static std::optional<std::string> label_of(const Entry& entry);

  // Removes the oldest entries beyond the size, and returns how many.
  int shrink_to(uintmax_t bytes) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace smmforge
