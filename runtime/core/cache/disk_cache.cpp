// An entry is the line "smmforge kernel 1 KEY CHECKSUM", a line with the label, and the image. The
// checksum covers everything after the first line.
#include "runtime/core/cache/disk_cache.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge {
namespace {

constexpr size_t kLargestEntry = size_t{64} << 20;

std::string first_line(const std::string& key, std::string_view rest) {
  return text("smmforge kernel 1 {} {}\n", key, digest(rest));
}

// The label's line and the image.
std::optional<std::string> verified(const std::filesystem::path& file) {
  std::string bytes;
  try {
    bytes = read_file(file, kLargestEntry);
  } catch (const Failure&) {
    return std::nullopt;
  }
  std::string rest = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(first_line(file.stem(), rest))) return std::nullopt;
  return rest;
}

}  // namespace

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> DiskCache::load(const std::string& key) const {
  const auto rest = directory_.empty() ? std::nullopt : verified(directory_ / (key + ".kernel"));
  return rest ? std::optional(rest->substr(rest->find('\n') + 1)) : std::nullopt;
}

std::optional<std::string> DiskCache::label_of(const Entry& entry) {
  const auto rest = verified(entry.file);
  return rest ? std::optional(rest->substr(0, rest->find('\n'))) : std::nullopt;
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> all;
  std::error_code error;
  for (std::filesystem::directory_iterator next(directory_, error), end; next != end;
       next.increment(error)) {
    const std::filesystem::path& file = next->path();
    const bool temporary =
        file.extension() == ".tmp" && file.stem().stem().extension() == ".kernel";
    if (!temporary && file.extension() != ".kernel") continue;
    const Entry entry{file, next->file_size(error), next->last_write_time(error)};
    if (!error) all.push_back(entry);
  }
  std::ranges::sort(all, std::greater{}, &Entry::written);
  return all;
}

int DiskCache::shrink_to(uintmax_t bytes) const {
  int removed = 0;
  uintmax_t total = 0;
  std::error_code ignored;
  for (const Entry& entry : entries()) {
    if (entry.may_have_a_writer()) continue;
    total += entry.bytes;
    if (total > bytes && std::filesystem::remove(entry.file, ignored)) ++removed;
  }
  return removed;
}

double DiskCache::Entry::age() const {
  return std::chrono::duration<double>(std::filesystem::file_time_type::clock::now() - written)
      .count();
}

// Listing a shared folder is slow. So a process does it at its first write, and leaves room for
// what it writes until the next time.
void DiskCache::make_room(uintmax_t added) const {
  static std::atomic<intmax_t> room = 0;
  if ((room -= static_cast<intmax_t>(added)) >= 0) return;
  room = static_cast<intmax_t>(most_bytes_ / 16);
  shrink_to(most_bytes_ - most_bytes_ / 16);
}

// The cache holds code, so it is private. A failure here shows in the write that follows.
void DiskCache::make_directory() const {
  std::error_code ignored;
  std::filesystem::create_directories((directory_ / "").parent_path().parent_path(), ignored);
  mkdir(directory_.c_str(), S_IRWXU);
}

std::string DiskCache::last_source(std::string_view family) const try {
  return directory_.empty() ? "" : read_file(directory_ / (digest(family) + ".source"), 64);
} catch (const Failure&) {
  return {};
}

void DiskCache::note_source(std::string_view family, const std::string& hash) const try {
  if (directory_.empty() || last_source(family) == hash) return;
  make_directory();
  publish_file(directory_ / (digest(family) + ".source"), hash, 0644);
} catch (const Failure&) {
  return;  // Storing the kernel warns of a cache that cannot be written.
}

void DiskCache::store(const std::string& key, std::string_view label,
                      std::string_view image) const {
  if (directory_.empty()) return;
  make_directory();
  const std::string rest = text("{}\n{}", label, image);
  try {
    const std::string entry = first_line(key, rest) + rest;
    publish_file(directory_ / (key + ".kernel"), entry, 0644);
    make_room(entry.size());
  } catch (const Failure& failure) {
    warn_once("cache", text("{}; kernels will be compiled again on the next run unless "
                            "SMMFORGE_CACHE_DIR names a writable folder",
                            failure.what()));
  }
}

}  // namespace smmforge
