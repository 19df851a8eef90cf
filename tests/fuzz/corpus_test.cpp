// The fuzzer's seeds, named good*, must be accepted. The rest once broke a reader, and must be
// refused.
#include "tests/fuzz/readers.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

TEST(Corpus, IsAcceptedOrRefusedAsItIsNamed) {
  int files = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SMMFORGE_SOURCE_DIR "/tests/fuzz/corpus")) {
    if (entry.is_directory()) continue;
    const std::filesystem::path& file = entry.path();
    EXPECT_EQ(feed_reader(file.parent_path().filename(), contents_of(file), scratch_folder()),
              file.filename().string().starts_with("good"))
        << file;
    ++files;
  }
  EXPECT_GE(files, 8);
}

TEST(Corpus, JsonNestedAMillionDeepIsRefused) {
  const std::string deep = std::string(1 << 20, '[') + std::string(1 << 20, ']');
  EXPECT_FALSE(feed_reader(
      "params", R"({"a": )" + deep + R"(, "b": 1, "format": 1, "records": []})", scratch_folder()));
  EXPECT_FALSE(feed_reader("json", R"([{"m": 1, "n": 1, "k": 1, "source": )" + deep + "}]",
                           scratch_folder()));
}

}  // namespace
}  // namespace smmforge::test
