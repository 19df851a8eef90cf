#include "tuning/readers/cp2k_log.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/text/lines.hpp"

namespace smmforge {
namespace {

constexpr const char* kUseACapture =
    "run once with SMMFORGE_CAPTURE=FOLDER and use that folder instead";

constexpr std::array<std::string_view, 2> kLogExtensions{".log", ".out"};

using Table = std::map<std::array<int, 3>, double>;

class LogReader {
 public:
  explicit LogReader(const std::filesystem::path& file) : file_(file.string()), lines_(file) {
    while (lines_.next()) read(plain_line(lines_.line()));
    end_run();
  }

  Input result() const {
    if (finished_.empty() && !first_fault_.empty()) refuse("{}:{}", file_, first_fault_);
    if (finished_.empty()) refuse("{}: no shapes, because {}", file_, why_empty());
    Input input;
    for (const auto& [s, flops] : finished_) input.uses.push_back({s[0], s[1], s[2], flops});
    std::ranges::stable_sort(input.uses, std::greater{}, &ShapeUse::flops);
    if (taken_over_) {
      input.hints.push_back(
          text("{}: the log does not list the products that `smmforge run` took; {}", file_,
               kUseACapture));
    }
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
    // The line of headings belongs to the title above it, if there is one.
    const bool headings = has("counter ");
    if (has("dbcsr statistics") || (headings && rows_ > 0)) end_table();
    if (has("dbcsr statistics") || (headings && (has(" acc") || has(" gpu"))))
      open_at_ = lines_.number();
    seen_dbcsr_ |= has("dbcsr statistics");
    seen_dbm_ |= has("dbm statistics");
    taken_over_ |= has("smmforge") && is_from_smmforge(lines_.line());
    // Early releases count each shape's products in place of its flops.
    const bool counts = !has("flops ");
    const std::string_view unit = counts ? "matmuls " : "flops ";
    const size_t at = line.find(unit);
    if (at == std::string::npos) return;
    const std::string_view rest = std::string_view(line).substr(at + unit.size());
    const auto words = split(rest, " x");
    if (rest.starts_with("inhomo. stacks") && words.size() > 2) mixed_ |= words[2] != "0";
    // Where rows of flops follow, they come after the total of the products.
    if ((rest.starts_with("inhomo") || rest.starts_with("total")) && (!counts || rows_ > 0))
      open_at_ = 0;
    if (std::ranges::count(rest, 'x') < 2 || rest.find_first_of("0123456789*") != 0) return;
    ++rows_;
    try {
      read_row(words, counts);
    } catch (const Failure& failure) {
      lines_.warn_at(lines_.number(), text("skipping this row: {}", failure.what()));
      if (first_fault_.empty()) first_fault_ = text("{}: {}", lines_.number(), failure.what());
      lacks_rows_ = true;
    }
  }

  // m, n, k, and then the total and three shares, or in old logs CPU flops, GPU flops and a share.
  void read_row(const std::vector<std::string_view>& words, bool counts) {
    if (words.size() < 4) refuse("it is cut off before its flops");
    const auto number = [&](size_t i) {
      const auto value = parse_number<double>(words[i].substr(0, words[i].find('%')));
      if (!value || !(*value >= 0 && *value < 1e30))
        refuse("'{}' is not a count", words[i].substr(0, 40));
      return *value;
    };
    std::array<int, 3> shape{};
    for (size_t i = 0; i < 3; ++i) {
      shape[i] = parse_number<int>(words[i]).value_or(0);
      if (shape[i] < 1 || shape[i] > smm::kLargestSide)
        refuse("'{}' is not a size from 1 to {}", words[i].substr(0, 40), smm::kLargestSide);
    }
    const bool shares = words.size() > 5 ||
                        (words.size() == 5 && words[4].find_first_of(".%") != std::string::npos);
    if (!shares && seems_cut()) refuse("it is cut off, and its flops may be too");
    if (!shares && lines_.ends_abruptly())
      lines_.warn_at(lines_.number(), "if the log was cut off here, this row's flops are wrong");
    const bool old = words.size() >= 6 && !words[4].ends_with('%');
    const double flops = number(3) + (old ? number(4) : 0);
    on_gpu_ |= old ? number(4) > 0 : words.size() >= 7 && number(6) > 0;
    Table& rows = counts ? counted_ : table_;
    if (rows.contains(shape)) end_table();
    rows[shape] = counts ? flops * smm::Shape{shape[0], shape[1], shape[2]}.flops() : flops;
    seen_shares_ |= shares;
  }

  // Of a row with no shares. One sign alone is also seen in rows that were pasted or typed.
  bool seems_cut() const {
    const std::array signs{open_at_ > 0, seen_shares_, lines_.ends_abruptly()};
    return std::ranges::count(signs, true) >= 2;
  }

  // A run's counters only grow, so a table that holds the one before it replaces it.
  void end_table() {
    if (open_at_ > 0)
      lines_.warn_at(open_at_, "this table is cut off before its totals, so rows may be missing");
    cut_off_ |= open_at_ > 0;
    const bool partial = std::exchange(lacks_rows_, false) || open_at_ > 0;
    open_at_ = rows_ = 0;
    table_.merge(std::exchange(counted_, {}));
    if (table_.empty()) return;
    const bool grown = std::ranges::all_of(latest_, [&](const auto& row) {
      return table_.contains(row.first) ? table_.at(row.first) >= row.second : partial;
    });
    if (!grown) keep_latest();
    table_.merge(latest_);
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
    if (seen_dbcsr_ && cut_off_) return "its DBCSR STATISTICS table is cut off before any row";
    if (seen_dbcsr_ && taken_over_) {
      return text(
          "`smmforge run` took its products, and DBCSR lists only its own; use the log of a stock "
          "run, or {}",
          kUseACapture);
    }
    if (seen_dbcsr_) return "its DBCSR STATISTICS table lists no multiplication";
    if (seen_dbm_) return text("a DBM STATISTICS table gives no exact sizes; {}", kUseACapture);
    const bool named_as_log =
        index_of(std::filesystem::path(file_).extension().string(), kLogExtensions).has_value();
    return text("it has no DBCSR STATISTICS table, which CP2K prints at the end of a run{}",
                named_as_log ? ""
                             : "; it was read as a log for want of a known extension (.stack, "
                               ".capture, .perf, .json or .mtx)");
  }

  std::string file_;
  Lines lines_;
  Table table_;
  Table counted_;  // the flops that the same table's counts of products imply
  Table latest_;
  Table finished_;
  int open_at_ = 0;  // the line of the table's head, until its totals come
  int rows_ = 0;
  bool lacks_rows_ = false;
  std::string first_fault_;
  bool cut_off_ = false;
  bool seen_shares_ = false;
  bool seen_dbcsr_ = false;
  bool seen_dbm_ = false;
  bool taken_over_ = false;
  bool mixed_ = false;
  bool on_gpu_ = false;
};

}  // namespace

std::string plain_line(std::string_view line) {
  std::string copy(line);
  for (const std::string_view space : {"\xC2\xA0", "&nbsp;", "&#160;"}) {
    for (size_t at = 0; (at = copy.find(space, at)) != std::string::npos;) {
      std::fill_n(&copy[at], space.size(), ' ');
    }
  }
  std::ranges::transform(copy, copy.begin(), [](unsigned char c) { return std::tolower(c); });
  return joined(split(copy, " \t<>|`"), " ");
}

bool is_from_smmforge(std::string_view line) {
  const auto words = split(line, " \t>`");
  if (!words.empty() && same_word(words[0], "SMMFORGE|")) return true;
  // A job's script may print its variables too, as in SMMFORGE_TAKE=all.
  const std::string plain = plain_line(line);
  return plain.starts_with("smmforge_") && plain.find('=') == std::string::npos &&
         split(plain).size() >= 7;
}

Input read_cp2k_log(const std::filesystem::path& file) { return LogReader(file).result(); }

}  // namespace smmforge
