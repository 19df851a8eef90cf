#include "tools/cli/parameter_output.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "tools/cli/output.hpp"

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

}  // namespace

void ParameterOutput::update(Store& store) {
  if (file_.empty()) return;
  if (std::filesystem::is_other(file_)) {
    if (written_) write_file(file_, format_records(store.records()));
    written_.emplace();
    return;
  }
  const FileLock lock(std::filesystem::weakly_canonical(file_));
  if (std::filesystem::is_regular_file(file_) && !std::filesystem::is_empty(file_)) {
    std::vector<Record> found = read_records(file_);
    // What another tuner has written since the last time is newer than the store's copy of it.
    if (written_)
      std::erase_if(
          found, [&](const Record& record) { return std::ranges::count(*written_, record) > 0; });
    store.put(found, written_ ? Store::Keep::kFaster : Store::Keep::kOld);
  }
  written_ = store.records();
  write_file(file_, format_records(*written_));
}

}  // namespace smmforge::cli
