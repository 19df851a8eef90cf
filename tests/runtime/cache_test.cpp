#include <sys/wait.h>

#include <fstream>

#include "runtime/core/cache/disk_cache.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

namespace fs = std::filesystem;

struct Cache : testing::Test {
  DiskCache cache{{.cache_dir = scratch_folder() / "new" / "cache", .cache_megabytes = 1}};
  std::string image{"some\nbytes\0more", 15};

  fs::path file(const std::string& key) const { return cache.directory() / (key + ".kernel"); }
};

TEST_F(Cache, ReturnsWhatWasStoredAndIsPrivate) {
  EXPECT_EQ(cache.load("key"), std::nullopt);
  cache.store("key", "label", image);
  EXPECT_EQ(cache.load("key"), image);
  EXPECT_EQ(fs::status(cache.directory()).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, AnyTruncationOrFlippedBitIsAMiss) {
  cache.store("key", "label", image);
  const std::string whole = contents_of(file("key"));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& damaged : {whole.substr(0, i), flipped}) {
      std::ofstream(file("key"), std::ios::binary) << damaged;
      EXPECT_EQ(cache.load("key"), std::nullopt) << i;
    }
  }
}

TEST_F(Cache, AnEntryUnderAnothersNameIsAMiss) {
  cache.store("one", "label", image);
  fs::copy_file(file("one"), file("two"));
  EXPECT_EQ(cache.load("two"), std::nullopt);
}

TEST_F(Cache, RacingProcessesAlwaysReadAWholeEntry) {
  constexpr int kRanks = 32;
  for (int rank = 0; rank < kRanks; ++rank) {
    if (fork() != 0) continue;
    for (int round = 0; round < 3; ++round) {
      cache.store("key", "label", std::string(50'000, static_cast<char>(rank)));
      const auto read = cache.load("key");
      if (!read || *read != std::string(50'000, read->front())) _exit(1);
    }
    _exit(0);
  }
  for (int rank = 0, status = 1; rank < kRanks; ++rank) {
    wait(&status);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(cache.directory()), {}), 1);
}

TEST_F(Cache, StaysWithinItsCapAndKeepsTheNewest) {
  for (int i = 0; i < 150; ++i) {
    cache.store(std::to_string(i), "label", std::string(20'000, 'x'));
    uintmax_t total = 0;
    for (const DiskCache::Entry& entry : cache.entries()) total += entry.bytes;
    ASSERT_LE(total, 1U << 20) << i;
  }
  EXPECT_EQ(cache.load("0"), std::nullopt);
  EXPECT_NE(cache.load("110"), std::nullopt);
}

TEST_F(Cache, ShrinkingSparesOtherFilesAndWritesInProgress) {
  cache.store("key", "label", image);
  for (const char* name : {"notes.txt", "new.kernel.1-2.tmp", "old.kernel.1-2.tmp"})
    std::ofstream(cache.directory() / name) << image;
  fs::last_write_time(cache.directory() / "old.kernel.1-2.tmp",
                      fs::file_time_type::clock::now() - std::chrono::hours(2));
  EXPECT_EQ(cache.shrink_to(0), 2);
  EXPECT_TRUE(fs::exists(cache.directory() / "notes.txt"));
  EXPECT_TRUE(fs::exists(cache.directory() / "new.kernel.1-2.tmp"));
}

TEST_F(Cache, WarnsOnceIfItCannotWrite) {
  const DiskCache blocked({.cache_dir = file_with("file", "") / "cache"});
  testing::internal::CaptureStderr();
  blocked.store("one", "label", image);
  blocked.store("two", "label", image);
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, testing::HasSubstr("SMMFORGE_CACHE_DIR"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

}  // namespace
}  // namespace smmforge::test
