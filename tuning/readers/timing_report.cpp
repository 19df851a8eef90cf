#include "tuning/readers/timing_report.hpp"

#include <algorithm>
#include <utility>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/text/lines.hpp"
#include "tuning/readers/cp2k_log.hpp"

namespace smmforge {
namespace {

class TimingReader {
 public:
  explicit TimingReader(const std::filesystem::path& file) : lines_(file) {}

  std::vector<TimingReport> read() && {
    while (lines_.next()) read_line(plain_line(lines_.line()));
    return std::move(runs_);
  }

 private:
  void read_line(const std::string& line) {
    const auto has = [&](std::string_view words) { return line.find(words) != std::string::npos; };
    if (has("program started at")) {
      start_run();
    } else if (has("version string:")) {
      constexpr std::string_view kName = ": cp2k version ";
      if (const size_t at = line.find(kName); at != std::string::npos)
        unreported_run().version = "CP2K version " + line.substr(at + kName.size());
    } else if (has("subroutine calls") && has("self time")) {
      // The report on energy has the same layout, under other headings.
      in_table_ = true;
      unreported_run();
    } else if (in_table_) {
      read_row(line);
    }
    if (has("smmforge") && is_from_smmforge(lines_.line()))
      (runs_.empty() ? unreported_run() : runs_.back()).under_smmforge = true;
  }

  // What came before the first banner belongs to the first run.
  void start_run() {
    in_table_ = false;
    if (std::exchange(has_started_, true)) runs_.emplace_back();
    unreported_run().line = lines_.number();
  }

  // A log may have lost the line that starts a run.
  TimingReport& unreported_run() {
    if (runs_.empty() || !runs_.back().rows.empty()) runs_.push_back({.line = lines_.number()});
    return runs_.back();
  }

  // A name, the calls, the mean depth, the mean and largest self time, and the same two in total.
  void read_row(const std::string& line) {
    TimingReport& run = runs_.back();
    if (line.starts_with("---") && !run.rows.empty()) {
      run.is_whole = true;
      in_table_ = false;
    }
    const auto words = split(line);
    // Other output of the job may have come between the rows.
    if (words.size() < 7 || words[1].find_first_not_of("0123456789*") != std::string_view::npos)
      return;
    const auto seconds = [&](std::string_view word) {
      // Rounding can leave a self time just under 0.
      const double value = parse_number<double>(word).value_or(-1);
      if (!(value > -1 && value < 1e12))
        lines_.reject(text("'{}' is no time in seconds", word.substr(0, 40)));
      return std::max(value, 0.0);
    };
    run.rows.push_back({std::string(words[0]), seconds(words[3]), seconds(words[5])});
  }

  Lines lines_;
  std::vector<TimingReport> runs_;
  bool has_started_ = false;
  bool in_table_ = false;
};

}  // namespace

const TimingRow* TimingReport::find(std::string_view routine) const {
  constexpr size_t kLongestName = 30;
  const auto found = std::ranges::find_if(rows, [&](const TimingRow& row) {
    return same_word(row.name, routine.substr(0, kLongestName));
  });
  return found == rows.end() ? nullptr : &*found;
}

std::vector<TimingReport> read_timing_reports(const std::filesystem::path& file) try {
  return TimingReader(file).read();
} catch (...) {
  rethrow_for(file);
}

}  // namespace smmforge
