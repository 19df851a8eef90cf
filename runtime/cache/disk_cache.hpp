// Compiled kernels on disk, one checksummed file each. Nothing here locks or throws: an entry that
// cannot be read is a miss, and one that cannot be written is a warning.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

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

 private:
  std::filesystem::path directory_;
};

}  // namespace smmforge
