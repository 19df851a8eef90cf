#include "tools/cli/parameter_output.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "generator/core/words.hpp"
#include "tools/cli/output.hpp"
#include "tuning/report/report.hpp"

namespace smmforge::cli {
namespace {

// Holds FILE.lock, and removes it again. Where the folder has no locks it holds nothing.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file) : name_(file.string() + ".lock") {
    // The holder before may have removed the file that was opened here.
    for (struct stat held{};
         (descriptor_ = open(name_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0;
         close(descriptor_)) {
      if (flock(descriptor_, LOCK_EX) != 0 || fstat(descriptor_, &held) != 0 || held.st_nlink > 0)
        return;
    }
  }
  FileLock(const FileLock&) = delete;

  ~FileLock() {
    if (descriptor_ < 0) return;
    unlink(name_.c_str());
    close(descriptor_);
  }

 private:
  std::string name_;
  int descriptor_ = -1;
};

// A large file is written seldom.
Clock::time_point next_write_after(Clock::time_point start) {
  constexpr int kPauseOverWork = 50;
  return Clock::now() + kPauseOverWork * (Clock::now() - start);
}

// The same however the record spells it, and whatever defaults it leaves out.
std::string subject_of(const Record& record) {
  return problem_title(record) + '\n' + record.device;
}

}  // namespace

ParameterOutput::ParameterOutput(std::filesystem::path file) : file_(std::move(file)) {
  const Clock::time_point start = Clock::now();
  first_ = read();
  due_ = next_write_after(start);
}

std::vector<Record> ParameterOutput::read() const {
  if (is_stream(file_) || !std::filesystem::exists(file_) || std::filesystem::is_empty(file_))
    return {};
  return read_records(file_);
}

std::vector<Record> ParameterOutput::merged(std::vector<Record> records,
                                            const std::vector<Record>& stored) const {
  std::multimap<std::string, size_t> places;
  for (size_t i = 0; i < records.size(); ++i) places.emplace(subject_of(records[i]), i);
  const auto find = [&](const Record& like, std::string_view call_size) -> Record* {
    for (auto [at, end] = places.equal_range(subject_of(like)); at != end; ++at) {
      if (same_word(records[at->second].call_size, call_size)) return &records[at->second];
    }
    return nullptr;
  };
  const auto append = [&](const Record& record) {
    places.emplace(subject_of(record), records.size());
    records.push_back(record);
  };
  for (const Record& winner : winners_) {
    if (Record* old = find(winner, winner.call_size); old == nullptr) {
      append(winner);
    } else if (!beats(*old, winner) || std::ranges::count(first_, *old) > 0) {
      *old = winner;  // unless another tuner has just done better
    }
    // The first that fits is used, so a record for both sizes of call must come after.
    Record* const mine = find(winner, winner.call_size);
    if (Record* both = find(winner, ""); both != nullptr && both < mine) std::swap(*both, *mine);
  }
  for (const Record& record : stored) {
    if (find(record, record.call_size) == nullptr) append(record);
  }
  return records;
}

void ParameterOutput::write_if_due(const Store& store) {
  if (!winners_.empty() && Clock::now() >= due_ && !is_stream(file_)) write(store.records());
}

void ParameterOutput::write(const std::vector<Record>& stored) {
  if (file_.empty()) return;
  if (is_stream(file_)) return write_output(file_, format_records(stored));
  const Clock::time_point start = Clock::now();
  const FileLock lock(std::filesystem::weakly_canonical(file_));
  write_output(file_, format_records(merged(read(), stored)));
  winners_.clear();
  due_ = next_write_after(start);
}

}  // namespace smmforge::cli
