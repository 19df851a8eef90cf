// The tuner's SQLite database; see docs/formats.md. Every change is one transaction.
#pragma once

#include <cmath>

#include "runtime/core/params/record.hpp"
#include "tuning/store/database.hpp"
#include "tuning/workers/status.hpp"

namespace smmforge {

struct Trial {
  std::string params;
  Status status = Status::kOk;
  double seconds = 0;
  std::string detail = {};
};

// Trials whose times can be compared. `subject` says of what; it has no params and no times.
struct Search {
  int64_t id;
  Record subject;
  bool finished;
};

// Of a subject. A database knows a device by its name and architecture only, so it is a typical
// one.
DeviceInfo device_in(const Record& subject);
CallSize call_size_in(const Record& subject);

inline bool is_time(double seconds) { return std::isfinite(seconds) && seconds > 0; }

struct Roofs {
  double flops_per_second = 0;
  double bytes_per_second = 0;
};

// Whether the times of two records of one problem can be compared.
inline bool measured_alike(const Record& x, const Record& y) {
  return x.workload == y.workload && x.templates == y.templates;
}

inline bool beats(const Record& x, const Record& y) {
  return measured_alike(x, y) && x.seconds > 0 && x.seconds < y.seconds;
}

class Store {
 public:
  enum class Mode { kRead, kWrite };
  enum class Keep { kNew, kFaster, kOld };

  // kWrite creates the file. Anything but a database of this format is refused untouched.
  Store(const std::filesystem::path& file, Mode mode);

  Search open_search(const Record& subject);
  void mark_finished(int64_t search);
  std::vector<Search> searches() const;

  void add(int64_t search, const Trial& trial);     // the search is then unfinished again
  std::vector<Trial> trials(int64_t search) const;  // in the order in which they were made

  // There is one record for each family, problem, device and volume. kFaster keeps the old one if
  // it was measured in the same way and is faster, or if the new one's time is impossible. Such a
  // time is never stored.
  void put(std::span<const Record> records, Keep keep);
  std::vector<Record> records() const;
  std::optional<Record> record_like(const Record& record) const;  // the one that it would replace

  void put_roofs(const std::string& device, Roofs roofs);
  std::optional<Roofs> roofs(const std::string& device) const;

  void merge(const Store& other);

 private:
  void check_or_create(Mode mode);
  Search insert_search(const Record& subject);
  void insert_trial(int64_t search, const Trial& trial);

  Database db_;
};

}  // namespace smmforge
