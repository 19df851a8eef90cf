#include "tuning/store/store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <sqlite3.h>

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge {
namespace {

constexpr int kApplication = 0x736d6d66;
constexpr int kDatabaseFormat = 1;
constexpr int kBusyMilliseconds = 60'000;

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
void query(const SQLite::Database& db, const char* sql, const Visit& visit,
           const Values&... values) {
  SQLite::Statement statement(db, sql);
  SQLite::bind(statement, values...);
  while (statement.executeStep()) visit(statement);
}

template <class... Values>
void change(SQLite::Database& db, const char* sql, const Values&... values) {
  query(
      db, sql, [](const SQLite::Statement& /*row*/) {}, values...);
}

std::string packed(const Record& record) { return format_records({&record, 1}); }

Record unpacked(const SQLite::Column& column, const std::string& file) {
  std::vector<Record> records = parse_records(column.getString(), file);
  if (records.size() != 1) refuse("{}: a row does not hold one record", file);
  return std::move(records[0]);
}

// Its statements are prepared once, for many records.
class RecordTable {
 public:
  RecordTable(const SQLite::Database& db, const std::string& file)
      : file_(file),
        find_(db,
              "SELECT record FROM records WHERE (family, problem, device, volume) = (?, ?, ?, ?)"),
        put_(db, "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)") {}

  bool has(const Record& record) {
    bind_key(find_, record);
    return find_.executeStep();
  }

  std::optional<Record> find(const Record& record) {
    if (!has(record)) return std::nullopt;
    return unpacked(find_.getColumn(0), file_);
  }

  void put(const Record& record) {
    bind_key(put_, record);
    put_.bind(5, packed(record));
    put_.exec();
  }

 private:
  static void bind_key(SQLite::Statement& statement, const Record& record) {
    Named fields = record.problem;
    std::ranges::sort(fields);
    statement.reset();
    SQLite::bind(statement, record.family, spelt(fields), record.device, record.call_size);
  }

  const std::string& file_;
  SQLite::Statement find_;
  SQLite::Statement put_;
};

}  // namespace

template <class Body>
auto Store::guarded(const Body& body) const {
  try {
    return body();
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_NOMEM) throw std::bad_alloc();
    const bool bad_file = error.getErrorCode() == SQLITE_NOTADB ||
                          error.getErrorCode() == SQLITE_CORRUPT ||
                          error.getErrorCode() == SQLITE_CANTOPEN;
    fail(bad_file ? Code::kInvalidArgument : Code::kUnavailable, "{}: {}", file_, error.what());
  }
}

// A read transaction that became a write would fail at once on a busy file, despite the timeout.
template <class Body>
void Store::write(const Body& body) {
  guarded([&] {
    SQLite::Transaction transaction(*db_, SQLite::TransactionBehavior::IMMEDIATE);
    body();
    transaction.commit();
  });
}

Store::Store(const std::filesystem::path& file, Mode mode) try : file_(file.string()) {
  std::error_code error;
  if (mode == Mode::kRead && !std::filesystem::exists(file, error) && !error)
    refuse("there is no database {}", file_);
  guarded([&] {
    // A reader may have to roll back what a killed writer left. SQLite gives some bare names, such
    // as ":memory:", a meaning.
    const int flags = SQLite::OPEN_READWRITE | (mode == Mode::kWrite ? SQLite::OPEN_CREATE : 0);
    db_ = std::make_unique<SQLite::Database>(("." / file).string(), flags, kBusyMilliseconds);
    if (mode == Mode::kRead) return check_or_create(mode);
    write([&] { check_or_create(mode); });
  });
} catch (...) {
  rethrow_for(file);
}

Store::~Store() = default;

void Store::check_or_create(Mode mode) {
  const auto number = [&](const char* sql) { return db_->execAndGet(sql).getInt(); };
  if (mode == Mode::kWrite && number("SELECT count(*) FROM sqlite_master") == 0) {
    db_->exec(text("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema, kApplication,
                   kDatabaseFormat));
  }
  if (number("PRAGMA application_id") != kApplication)
    refuse("{} is not a database of smmforge's", file_);
  if (const int format = number("PRAGMA user_version"); format != kDatabaseFormat) {
    refuse("{}: format {} needs another smmforge; this one reads {}", file_, format,
           kDatabaseFormat);
  }
}

Search Store::insert_search(const Record& subject) {
  Search search{0, subject, false};
  change(*db_, "INSERT OR IGNORE INTO searches (subject) VALUES (?)", packed(subject));
  const auto read = [&](const SQLite::Statement& row) {
    search.id = row.getColumn(0).getInt64();
    search.finished = row.getColumn(1).getInt() != 0;
  };
  query(*db_, "SELECT id, finished FROM searches WHERE subject = ?", read, packed(subject));
  return search;
}

Search Store::open_search(const Record& subject) {
  Search search{};
  write([&] { search = insert_search(subject); });
  return search;
}

void Store::mark_finished(int64_t search) {
  write([&] { change(*db_, "UPDATE searches SET finished = 1 WHERE id = ?", search); });
}

std::vector<Search> Store::searches() const {
  std::vector<Search> all;
  guarded([&] {
    query(*db_, "SELECT id, subject, finished FROM searches ORDER BY id", [&](const auto& row) {
      all.push_back({row.getColumn(0).getInt64(), unpacked(row.getColumn(1), file_),
                     row.getColumn(2).getInt() != 0});
    });
  });
  return all;
}

void Store::insert_trial(int64_t search, const Trial& trial) {
  change(*db_, "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?)", search, trial.params,
         std::string(kStatusNames.at(static_cast<int>(trial.status))), trial.seconds, trial.detail);
}

void Store::add(int64_t search, const Trial& trial) {
  write([&] {
    insert_trial(search, trial);
    change(*db_, "UPDATE searches SET finished = 0 WHERE id = ?", search);
  });
}

std::vector<Trial> Store::trials(int64_t search) const {
  std::vector<Trial> all;
  const auto read = [&](const SQLite::Statement& row) {
    const auto status = index_of(row.getColumn(1).getString(), kStatusNames);
    if (!status) refuse("{}: '{}' is no status of a trial", file_, row.getColumn(1).getString());
    all.push_back({row.getColumn(0).getString(), static_cast<Status>(*status),
                   row.getColumn(2).getDouble(), row.getColumn(3).getString()});
  };
  guarded([&] {
    query(*db_,
          "SELECT params, status, seconds, detail FROM trials WHERE search = ? ORDER BY rowid",
          read, search);
  });
  return all;
}

void Store::put(std::span<const Record> records, Keep keep) {
  write([&] {
    RecordTable table(*db_, file_);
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
  return guarded([&] { return RecordTable(*db_, file_).find(record); });
}

std::vector<Record> Store::records() const {
  std::vector<Record> all;
  guarded([&] {
    query(*db_, "SELECT record FROM records ORDER BY device, family, problem, volume",
          [&](const auto& row) { all.push_back(unpacked(row.getColumn(0), file_)); });
  });
  return all;
}

void Store::put_roofs(const std::string& device, Roofs roofs) {
  write([&] {
    change(*db_, "INSERT OR REPLACE INTO roofs VALUES (?, ?, ?)", device, roofs.flops_per_second,
           roofs.bytes_per_second);
  });
}

std::optional<Roofs> Store::roofs(const std::string& device) const {
  std::optional<Roofs> found;
  const auto read = [&](const SQLite::Statement& row) {
    found = {row.getColumn(1).getDouble(), row.getColumn(2).getDouble()};
  };
  guarded([&] { query(*db_, "SELECT * FROM roofs WHERE device = ?", read, device); });
  return found;
}

// The other is read first, since it may be this very file.
void Store::merge(const Store& other) {
  const std::vector<Record> records = other.records();
  for (const Search& search : other.searches()) {
    const std::vector<Trial> trials = other.trials(search.id);
    int64_t id = 0;
    write([&] {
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
