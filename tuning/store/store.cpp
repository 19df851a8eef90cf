#include "tuning/store/store.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge {
namespace {

constexpr int kApplication = 0x736d6d66;
constexpr int kDatabaseFormat = 1;

// A `record` or `subject` is a parameter file with one record.
constexpr const char* kSchema = R"(
  CREATE TABLE searches (id INTEGER PRIMARY KEY, subject TEXT NOT NULL UNIQUE,
                         finished INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE trials (search INTEGER NOT NULL REFERENCES searches, params TEXT NOT NULL,
                       status TEXT NOT NULL, seconds REAL NOT NULL, detail TEXT NOT NULL,
                       UNIQUE (search, params));
  CREATE TABLE records (family TEXT NOT NULL, problem TEXT NOT NULL, device TEXT NOT NULL,
                        volume TEXT NOT NULL, record TEXT NOT NULL,
                        PRIMARY KEY (family, problem, device, volume));
  CREATE TABLE roofs (device TEXT PRIMARY KEY, flops_per_second REAL NOT NULL,
                      bytes_per_second REAL NOT NULL);
)";

// Calls visit(statement) for each row.
template <class Visit, class... Values>
void query(const Database& db, const char* sql, const Visit& visit, const Values&... values) {
  Statement statement(db, sql);
  for (statement.with(values...); statement.step();) visit(statement);
}

template <class... Values>
void change(const Database& db, const char* sql, const Values&... values) {
  Statement(db, sql).with(values...).step();
}

std::string packed(const Record& record) { return format_records({&record, 1}); }

Record unpacked(const std::string& column, const Database& db) {
  std::vector<Record> records = parse_records(column, db.name());
  if (records.size() != 1) refuse("{}: a row does not hold one record", db.name());
  return std::move(records[0]);
}

// Its statements are prepared once, for many records.
class RecordTable {
 public:
  explicit RecordTable(const Database& db)
      : db_(db),
        find_(db,
              "SELECT record FROM records WHERE (family, problem, device, volume) = (?, ?, ?, ?)"),
        put_(db, "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)") {}

  bool has(const Record& r) {
    return find_.with(r.family, problem_of(r), r.device, r.call_size).step();
  }

  std::optional<Record> find(const Record& record) {
    if (!has(record)) return std::nullopt;
    return unpacked(find_.string(0), db_);
  }

  void put(const Record& r) {
    put_.with(r.family, problem_of(r), r.device, r.call_size, packed(r)).step();
  }

 private:
  static std::string problem_of(const Record& record) {
    Named fields = record.problem;
    std::ranges::sort(fields);
    return spelt(fields);
  }

  const Database& db_;
  Statement find_;
  Statement put_;
};

Database opened(const std::filesystem::path& file, Store::Mode mode) {
  std::error_code error;
  if (mode == Store::Mode::kRead && !std::filesystem::exists(file, error) && !error)
    refuse("there is no database {}", file.string());
  return {file, mode == Store::Mode::kWrite};
}

}  // namespace

DeviceInfo device_in(const Record& subject) {
  if (subject.arch > 0) return gpu_of_arch(subject.arch);
  return {.isa = static_cast<Isa>(index_of(subject.device, kCpuNames).value_or(0))};
}

CallSize call_size_in(const Record& subject) {
  const auto index = index_of(subject.call_size, kCallSizeNames);
  if (!index) refuse("'{}' is no volume; it is long or short", subject.call_size);
  return static_cast<CallSize>(*index);
}

Store::Store(const std::filesystem::path& file, Mode mode) try : db_(opened(file, mode)) {
  if (mode == Mode::kRead) {
    check_or_create(mode);
  } else {
    db_.write([&] { check_or_create(mode); });
  }
} catch (...) {
  rethrow_for(file);
}

void Store::check_or_create(Mode mode) {
  const auto number = [&](const char* sql) {
    int64_t value = 0;
    query(db_, sql, [&](const Statement& row) { value = row.integer(0); });
    return value;
  };
  if (mode == Mode::kWrite && number("SELECT count(*) FROM sqlite_master") == 0) {
    db_.execute(text("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema,
                     kApplication, kDatabaseFormat));
  }
  if (number("PRAGMA application_id") != kApplication)
    refuse("{} is not a database of smmforge's", db_.name());
  if (const int64_t format = number("PRAGMA user_version"); format != kDatabaseFormat) {
    refuse("{}: format {} needs another smmforge; this one reads {}", db_.name(), format,
           kDatabaseFormat);
  }
}

Search Store::insert_search(const Record& subject) {
  Search search{0, subject, false};
  change(db_, "INSERT OR IGNORE INTO searches (subject) VALUES (?)", packed(subject));
  const auto read = [&](const Statement& row) {
    search.id = row.integer(0);
    search.finished = row.integer(1) != 0;
  };
  query(db_, "SELECT id, finished FROM searches WHERE subject = ?", read, packed(subject));
  return search;
}

Search Store::open_search(const Record& subject) {
  Search search{};
  db_.write([&] { search = insert_search(subject); });
  return search;
}

void Store::mark_finished(int64_t search) {
  db_.write([&] { change(db_, "UPDATE searches SET finished = 1 WHERE id = ?", search); });
}

std::vector<Search> Store::searches() const {
  std::vector<Search> all;
  query(db_, "SELECT id, subject, finished FROM searches ORDER BY id", [&](const Statement& row) {
    all.push_back({row.integer(0), unpacked(row.string(1), db_), row.integer(2) != 0});
  });
  return all;
}

void Store::insert_trial(int64_t search, const Trial& trial) {
  change(db_, "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?)", search, trial.params,
         kStatusNames.at(static_cast<int>(trial.status)), trial.seconds, trial.detail);
}

void Store::add(int64_t search, const Trial& trial) {
  db_.write([&] {
    insert_trial(search, trial);
    change(db_, "UPDATE searches SET finished = 0 WHERE id = ?", search);
  });
}

std::vector<Trial> Store::trials(int64_t search) const {
  std::vector<Trial> all;
  const auto read = [&](const Statement& row) {
    const auto status = index_of(row.string(1), kStatusNames);
    if (!status) refuse("{}: '{}' is no status of a trial", db_.name(), row.string(1));
    all.push_back({row.string(0), static_cast<Status>(*status), row.real(2), row.string(3)});
  };
  query(db_, "SELECT params, status, seconds, detail FROM trials WHERE search = ? ORDER BY rowid",
        read, search);
  return all;
}

void Store::put(std::span<const Record> records, Keep keep) {
  db_.write([&] {
    RecordTable table(db_);
    for (const Record& given : records) {
      if (keep == Keep::kOld && table.has(given)) continue;
      Record record = given;
      const bool false_time = drop_impossible_numbers(record);
      const std::optional<Record> old = keep == Keep::kFaster ? table.find(record) : std::nullopt;
      if (!old || !(false_time ? old->seconds > 0 : beats(*old, record))) table.put(record);
    }
  });
}

std::optional<Record> Store::record_like(const Record& record) const {
  return RecordTable(db_).find(record);
}

std::vector<Record> Store::records() const {
  std::vector<Record> all;
  query(db_, "SELECT record FROM records ORDER BY device, family, problem, volume",
        [&](const Statement& row) { all.push_back(unpacked(row.string(0), db_)); });
  return all;
}

void Store::put_roofs(const std::string& device, Roofs roofs) {
  db_.write([&] {
    change(db_, "INSERT OR REPLACE INTO roofs VALUES (?, ?, ?)", device, roofs.flops_per_second,
           roofs.bytes_per_second);
  });
}

std::optional<Roofs> Store::roofs(const std::string& device) const {
  std::optional<Roofs> found;
  const auto read = [&](const Statement& row) { found = {row.real(1), row.real(2)}; };
  query(db_, "SELECT * FROM roofs WHERE device = ?", read, device);
  return found;
}

// The other is read first, since it may be this very file.
void Store::merge(const Store& other) {
  const std::vector<Record> records = other.records();
  for (const Search& search : other.searches()) {
    const std::vector<Trial> trials = other.trials(search.id);
    int64_t id = 0;
    db_.write([&] {
      id = insert_search(search.subject).id;
      for (const Trial& trial : trials) insert_trial(id, trial);
    });
    if (search.finished) mark_finished(id);
    if (const auto known = other.roofs(search.subject.device))
      put_roofs(search.subject.device, *known);
  }
  put(records, Keep::kFaster);
}

}  // namespace smmforge
