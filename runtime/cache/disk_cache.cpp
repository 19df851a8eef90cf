// An entry is the line "smmforge kernel 1 KEY CHECKSUM", a line with the label, and the image. The
// checksum covers everything after the first line.
#include "runtime/cache/disk_cache.hpp"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "generator/core/error.hpp"
#include "runtime/cache/files.hpp"

namespace smmforge {
namespace {

constexpr size_t kLargestEntry = size_t{64} << 20;

std::string first_line(const std::string& key, std::string_view rest) {
  return text("smmforge kernel 1 {} {}\n", key, digest(rest));
}

}  // namespace

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> DiskCache::load(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  std::string bytes;
  try {
    bytes = read_file(directory_ / (key + ".kernel"), kLargestEntry);
  } catch (const Failure&) {
    return std::nullopt;
  }
  const std::string_view rest = std::string_view(bytes).substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(first_line(key, rest))) return std::nullopt;
  return std::string(rest.substr(rest.find('\n') + 1));
}

void DiskCache::store(const std::string& key, std::string_view label,
                      std::string_view image) const {
  if (directory_.empty()) return;
  // The cache holds code, so it is private. A failure here shows in the write below.
  std::error_code ignored;
  std::filesystem::create_directories((directory_ / "").parent_path().parent_path(), ignored);
  mkdir(directory_.c_str(), S_IRWXU);
  const std::string rest = text("{}\n{}", label, image);
  try {
    publish_file(directory_ / (key + ".kernel"), first_line(key, rest) + rest, 0644);
  } catch (const Failure& failure) {
    warn_once("cache", text("{}; kernels will be compiled again on the next run unless "
                            "SMMFORGE_CACHE_DIR names a writable folder",
                            failure.what()));
  }
}

}  // namespace smmforge
