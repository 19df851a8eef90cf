#include <sys/wait.h>

#include <fstream>

#include "runtime/cache/disk_cache.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

namespace fs = std::filesystem;

struct Cache : testing::Test {
  DiskCache cache{scratch_folder() / "new" / "cache"};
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

TEST_F(Cache, WarnsOnceIfItCannotWrite) {
  const DiskCache blocked(file_with("file", "") / "cache");
  testing::internal::CaptureStderr();
  blocked.store("one", "label", image);
  blocked.store("two", "label", image);
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, testing::HasSubstr("SMMFORGE_CACHE_DIR"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

}  // namespace
}  // namespace smmforge::test
