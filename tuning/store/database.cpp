#include "tuning/store/database.hpp"

#include <sqlite3.h>

#include "generator/core/error.hpp"

namespace smmforge {

Database::Database(const std::filesystem::path& file, bool create)
    : name_(file.string()), handle_(nullptr, sqlite3_close) {
  constexpr int kBusyMilliseconds = 60'000;
  // A reader may have to roll back what a killed writer left. SQLite gives some bare names, such as
  // ":memory:", a meaning.
  const int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(("." / file).c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  check(code);
  check(sqlite3_busy_timeout(opened, kBusyMilliseconds));
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_NOMEM) throw std::bad_alloc();
  const bool bad_file = code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_CANTOPEN;
  fail(bad_file ? Code::kInvalidArgument : Code::kUnavailable, "{}: {}", name_,
       sqlite3_errmsg(handle_.get()));
}

// After some failures SQLite has already done it.
void Database::roll_back() const noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Statement::Statement(const Database& database, const char* sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql, -1, &prepared, nullptr));
  handle_.reset(prepared);
}

bool Statement::step() {
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.check(code);
  return code == SQLITE_ROW;
}

int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string Statement::string(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {bytes, bytes + sqlite3_column_bytes(handle_.get(), column)};
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

void Statement::bind(int index, int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), index, value));
}

void Statement::bind(int index, double value) {
  database_.check(sqlite3_bind_double(handle_.get(), index, value));
}

void Statement::bind(int index, std::string_view value) {
  // A null pointer would bind NULL. NOLINTNEXTLINE(performance-no-int-to-ptr)
  database_.check(sqlite3_bind_text64(handle_.get(), index, value.empty() ? "" : value.data(),
                                      value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

}  // namespace smmforge
