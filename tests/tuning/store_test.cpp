#include "tuning/store/store.hpp"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "generator/smm/family.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using Mode = Store::Mode;

Record record_for(int m, double seconds) {
  const Problem problem = smm::Shape{m, 5, 5}.problem();
  Record record = record_of({problem, {3, 4}}, CallSize::kLong, host_cpu(Isa::kPortable));
  record.seconds = seconds;
  return record;
}

TEST(Store, ImportAndExportRoundTripEvenAnUnknownFamily) {
  std::vector<Record> records{record_for(5, 1.0 / 3), record_for(7, 1e-6)};
  records[1].family = "tomorrow's";
  records[1].workload = "\"quoted\" \xC3\xA9\n";
  const std::string written = format_records(records);
  EXPECT_EQ(std::ranges::count(written, '\n'), 4);
  const auto folder = file_with("in.json", written).parent_path();
  EXPECT_EQ(run("smmforge db import --db a.db in.json && smmforge db export --db a.db", folder).out,
            written);
  EXPECT_EQ(parse_records("\xEF\xBB\xBF" + written, "text"), records);
}

TEST(Store, MergeKeepsAllTrialsAndTheFasterRecordAndCanBeRepeated) {
  const auto folder = scratch_folder();
  for (const int i : {1, 2}) {
    Store shard(folder / (std::to_string(i) + ".db"), Mode::kWrite);
    shard.put(std::array{record_for(9, i), record_for(i, 1)}, Store::Keep::kNew);
    shard.add(shard.open_search(record_for(9, 0)).id, {"run=" + std::to_string(i), Status::kCrash});
  }
  ASSERT_EQ(run("smmforge db merge --db all.db 1.db 2.db 1.db 2.db", folder).status, 0);
  const Store all(folder / "all.db", Mode::kRead);
  EXPECT_THAT(all.records(),
              testing::ElementsAre(record_for(1, 1), record_for(2, 1), record_for(9, 1)));
  EXPECT_EQ(all.trials(all.searches().at(0).id).size(), 2U);
}

TEST(Store, RefusesOtherFilesUntouched) {
  const auto notes = file_with("notes.txt", "These are somebody's notes, and not a database.\n");
  EXPECT_THAT([&] { Store(notes, Mode::kWrite); }, fails_with("notes.txt: file is not a database"));
  EXPECT_THAT(contents_of(notes), testing::StartsWith("These are"));
  const auto made = scratch_folder() / "made.db";
  Store(made, Mode::kWrite).records();
  std::string bytes = contents_of(made);
  bytes.at(63) = 2;  // the last byte of SQLite's user_version
  const auto later = file_with("later.db", bytes);
  EXPECT_THAT([&] { Store(later, Mode::kWrite); }, fails_with("format 2 needs another smmforge"));
  EXPECT_EQ(contents_of(later), bytes);
  EXPECT_EQ(run("smmforge db show --db missing.db || ls").out, "");
}

TEST(Store, AWriterKilledInMidWriteLeavesWholeTransactions) {
  const auto file = scratch_folder() / "killed.db";
  Store(file, Mode::kWrite).put(std::array{record_for(1, 1)}, Store::Keep::kNew);
  std::vector<Record> many(19'998, record_for(1, 1));
  for (int m = 2; Record & record : many) record.problem.at(0).second = std::to_string(m++);
  const auto size_before = std::filesystem::file_size(file);
  const pid_t writer = fork();
  if (writer == 0) {
    Store(file, Mode::kWrite).put(many, Store::Keep::kNew);
    pause();
  }
  while (std::filesystem::file_size(file) == size_before) std::this_thread::yield();
  kill(writer, SIGKILL);
  waitpid(writer, nullptr, 0);
  EXPECT_THAT(Store(file, Mode::kRead).records().size(), testing::AnyOf(1U, 19'999U));
}

}  // namespace
}  // namespace smmforge::test
