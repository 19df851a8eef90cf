// An SQLite file and its statements. A failure names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

struct sqlite3;
struct sqlite3_stmt;

namespace smmforge {

class Database {
 public:
  Database(const std::filesystem::path& file, bool create);

  const std::string& name() const { return name_; }

  // Statements that have no parameters and give no rows.
  void execute(const std::string& sql) const;

  // A read transaction that became a write would fail at once on a busy file, despite the timeout.
  template <class Body>
  void write(const Body& body) const {
    execute("BEGIN IMMEDIATE");
    try {
      body();
      execute("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  friend class Statement;

  void check(int code) const;
  void roll_back() const noexcept;

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(const Database& database, const char* sql);

  // Starts again, with these values for the question marks.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // Runs it up to its next row. False if there is none.
  bool step();

  int64_t integer(int column) const;
  double real(int column) const;
  std::string string(int column) const;

 private:
  void reset();
  void bind(int index, int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view value);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace smmforge
