#include "tuning/readers/cp2k_log.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tuning/readers/lines.hpp"

namespace smmforge {
namespace {

constexpr const char* kUseACapture =
    "run once with SMMFORGE_CAPTURE=FOLDER and use that folder instead";

using Table = std::map<std::array<int, 3>, double>;

// A web page leaves no-break spaces, spelt out or not, and may leave tags and quote marks.
std::string plain(std::string_view line) {
  std::string copy(line);
  for (const std::string_view space : {"\xC2\xA0", "&nbsp;", "&#160;"}) {
    for (size_t at = 0; (at = copy.find(space, at)) != std::string::npos;) {
      std::fill_n(&copy[at], space.size(), ' ');
    }
  }
  std::ranges::transform(copy, copy.begin(), [](unsigned char c) { return std::tolower(c); });
  return joined(split(copy, " \t<>|`"), " ");
}

class LogReader {
 public:
  explicit LogReader(const std::filesystem::path& file) : file_(file.string()), lines_(file) {
    while (lines_.next()) read(plain(lines_.line()));
    end_run();
  }

  Input result() const {
    if (finished_.empty()) refuse("{}: no shapes, because {}", file_, why_empty());
    Input input;
    for (const auto& [s, flops] : finished_) input.uses.push_back({s[0], s[1], s[2], flops});
    std::ranges::stable_sort(input.uses, std::greater{}, &ShapeUse::flops);
    if (mixed_) {
      input.hints.push_back(text("{}: the log does not list the shapes inside its mixed stacks; {}",
                                 file_, kUseACapture));
    }
    const auto merged = [](const ShapeUse& u) {
      return std::max({u.m, u.n, u.k}) > kDbcsrTransposeLimit;
    };
    if (!on_gpu_ && std::ranges::any_of(input.uses, merged)) {
      input.hints.push_back(
          text("{}: this CPU run seems to have densified its matrices into large blocks, which a "
               "GPU run would not see; {}",
               file_, kUseACapture));
    }
    return input;
  }

 private:
  void read(const std::string& line) {
    const auto has = [&](std::string_view words) { return line.find(words) != std::string::npos; };
    if (has("program started")) end_run();
    if (has("dbcsr statistics") || has("counter ")) end_table();
    seen_dbcsr_ |= has("dbcsr statistics");
    seen_dbm_ |= has("dbm statistics");
    const size_t at = line.find("flops ");
    if (at == std::string::npos) return;
    const std::string_view rest = std::string_view(line).substr(at + 6);
    const auto words = split(rest, " x");
    if (rest.starts_with("inhomo. stacks") && words.size() > 2) mixed_ |= words[2] != "0";
    if (std::ranges::count(rest, 'x') >= 2 &&
        std::isdigit(static_cast<unsigned char>(rest[0])) != 0) {
      read_row(words);
    }
  }

  // m, n, k, and then the total and three shares, or in old logs CPU flops, GPU flops and a share.
  void read_row(const std::vector<std::string_view>& words) {
    if (words.size() < 4) lines_.reject("this row of shapes has no flops");
    const auto number = [&](size_t i) {
      const auto value = parse_number<double>(words[i].substr(0, words[i].find('%')));
      if (!value || !(*value >= 0 && *value < 1e30)) {
        lines_.reject(text("'{}' is not a count", words[i].substr(0, 40)));
      }
      return *value;
    };
    std::array<int, 3> shape{};
    for (size_t i = 0; i < 3; ++i) {
      shape[i] = parse_number<int>(words[i]).value_or(0);
      if (shape[i] < 1 || shape[i] > smm::kLargestSide) {
        lines_.reject(
            text("'{}' is not a size from 1 to {}", words[i].substr(0, 40), smm::kLargestSide));
      }
    }
    const bool old = words.size() >= 6 && !words[4].ends_with('%');
    on_gpu_ |= old ? number(4) > 0 : words.size() >= 7 && number(6) > 0;
    if (table_.contains(shape)) end_table();
    table_[shape] = number(3) + (old ? number(4) : 0);
  }

  // A run's counters only grow, so a table that holds the one before it replaces it.
  void end_table() {
    if (table_.empty()) return;
    const bool grown = std::ranges::all_of(latest_, [&](const auto& row) {
      return table_.contains(row.first) && table_.at(row.first) >= row.second;
    });
    if (!grown) keep_latest();
    latest_ = std::exchange(table_, {});
  }

  void keep_latest() {
    for (const auto& [shape, flops] : std::exchange(latest_, {})) finished_[shape] += flops;
  }

  void end_run() {
    end_table();
    keep_latest();
  }

  std::string why_empty() const {
    if (mixed_) return text("all its stacks were mixed; {}", kUseACapture);
    if (seen_dbcsr_) return "its DBCSR STATISTICS table lists no multiplication";
    if (seen_dbm_) return text("a DBM STATISTICS table gives no exact sizes; {}", kUseACapture);
    return "it has no DBCSR STATISTICS table, which CP2K prints at the end of a run";
  }

  std::string file_;
  Lines lines_;
  Table table_;
  Table latest_;
  Table finished_;
  bool seen_dbcsr_ = false;
  bool seen_dbm_ = false;
  bool mixed_ = false;
  bool on_gpu_ = false;
};

}  // namespace

Input read_cp2k_log(const std::filesystem::path& file) { return LogReader(file).result(); }

}  // namespace smmforge
