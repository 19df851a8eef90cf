#include "tuning/report/report.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/params/model_record.hpp"
#include "tuning/fit/fit.hpp"
#include "tuning/report/influence.hpp"
#include "tuning/report/plot.hpp"

namespace smmforge {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>smmforge tuning report</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; color: #222; max-width: 920px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-size: 13px }
th, td { padding: 2px 8px; text-align: left; border-bottom: 1px solid #eee }
.scroll { overflow: auto; max-height: 480px; margin-bottom: 1em }
.heat td, .heat th { text-align: right; padding: 2px 5px }
.bar { background: #1f6fb4; height: 10px; display: inline-block; margin-right: 6px }
</style>
<h1>smmforge tuning report</h1>
)";

using Records = std::vector<Record>;

double gflops(const Record& r) { return r.flops / r.seconds * 1e-9; }
double gain_of(const Record& r) { return r.heuristic_seconds / r.seconds; }

template <class Keep>
Records those(Records records, const Keep& keep) {
  std::erase_if(records, [&](const Record& r) { return !(r.seconds > 0 && keep(r)); });
  return records;
}

// Returns the whole numbers with which a problem begins.
std::vector<int> sizes_in(const Record& record) {
  std::vector<int> sizes;
  for (const auto& [name, value] : record.problem) {
    if (const auto size = parse_number<int>(value)) sizes.push_back(*size);
  }
  return sizes;
}

// It has to fit beside a plot.
std::string short_title(const Record& record) {
  std::string title = problem_title(record);
  for (const std::string_view usual : {" transposed", " atomic"}) {
    if (const size_t at = title.find(usual); at != std::string::npos) title.erase(at, usual.size());
  }
  return record.call_size == "short" ? title + ", short" : title;
}

std::string roofline(const Records& all, std::optional<Roofs> roofs) {
  const Records records = those(all, [](const Record& r) { return r.flops > 0 && r.bytes > 0; });
  if (records.empty()) return "";
  const auto intensity = [](const Record& r) { return r.flops / r.bytes; };
  const auto [lightest, heaviest] = std::ranges::minmax(records, {}, intensity);
  const auto [slowest, fastest] = std::ranges::minmax(records, {}, gflops);
  const double peak = roofs ? roofs->flops_per_second * 1e-9 : 0;
  const double ridge =
      roofs ? roofs->flops_per_second / roofs->bytes_per_second : intensity(lightest);
  const PlotAxis x{"flops for each distinct byte", std::min(intensity(lightest), ridge) / 2,
                   std::max(intensity(heaviest), ridge) * 2, true};
  Plot plot(x, {"GFLOP/s", std::min(gflops(slowest), roofs ? peak * x.least / ridge : HUGE_VAL) / 2,
                std::max(gflops(fastest), peak) * 1.5, true});
  if (roofs) {
    const auto roof = [&](double at) {
      return Point{at, std::min(peak, at * roofs->bytes_per_second * 1e-9)};
    };
    const std::string rates =
        text("{:.0f} GFLOP/s, {:.0f} GB/s", peak, roofs->bytes_per_second * 1e-9);
    plot.line({roof(x.least), roof(ridge), roof(x.most)}, 3, rates);
    plot.label(roof(ridge), rates);
    plot.legend(3, "measured limit in f64");
  }
  for (const Record& r : records) {
    plot.dot({intensity(r), gflops(r)}, r.call_size == "short" ? 1 : 0,
             text("{}: {:.0f} GFLOP/s", title_of(r), gflops(r)));
    constexpr size_t kMostLabels = 24;
    if (records.size() <= kMostLabels)
      plot.label({intensity(r), gflops(r)}, joined(sizes_in(r), "x"));
  }
  plot.legend(0, "long calls");
  plot.legend(1, "short calls");
  return "<h3>Roofline</h3>\n" + plot.svg();
}

// The table has a row for each pair of first sizes, and a column for each last size.
std::string heat_map(const Records& all, const std::string& family) {
  const Records records = those(all, [&](const Record& r) {
    return r.family == family && r.bytes > 0 && sizes_in(r).size() > 1;
  });
  if (records.empty()) return "";
  const bool arithmetic = records[0].flops > 0;
  const auto rate = [&](const Record& r) {
    return (arithmetic ? r.flops : r.bytes) / r.seconds * 1e-9;
  };
  std::map<std::vector<int>, std::map<int, const Record*>> rows;
  std::set<int> columns;
  for (const Record& r : records) {
    std::vector<int> sizes = sizes_in(r);
    const int last = *columns.insert(sizes.back()).first;
    sizes.pop_back();
    const Record*& cell = rows[sizes][last];
    if (cell == nullptr || rate(r) > rate(*cell)) cell = &r;
  }
  const double most = rate(std::ranges::max(records, {}, rate));
  std::string html = text(
      "<h3>Heat map of {}</h3>\n<p>The best {} of each shape; columns are its last size.</p>\n"
      "<div class='scroll'><table class='heat'><tr><th><th>{}\n",
      escaped(family), arithmetic ? "GFLOP/s" : "GB/s", joined(columns, "<th>"));
  for (const auto& [sizes, cells] : rows) {
    html += text("<tr><th>{}", joined(sizes, "x"));
    for (const int column : columns) {
      const Record* r = cells.contains(column) ? cells.at(column) : nullptr;
      html += r == nullptr ? "<td>"
                           : text("<td title='{}' style='background:hsl(28 95% {:.0f}%)'>{:.0f}",
                                  escaped(title_of(*r)), 96 - 42 * rate(*r) / most, rate(*r));
    }
    html += "\n";
  }
  return html + "</table></div>\n";
}

std::string gains(const Records& all) {
  Records records = those(all, [](const Record& r) { return r.heuristic_seconds > 0; });
  if (records.empty()) return "";
  std::ranges::stable_sort(records, std::greater{}, gain_of);
  double logs = 0;
  std::string rows;
  for (const Record& r : records) {
    logs += std::log(gain_of(r));
    rows += text(
        "<tr><td>{}<td>{:.1f}<td>{:.1f}<td><span class='bar' "
        "style='width:{:.0f}px'></span>{:.2f}x\n",
        escaped(title_of(r)), r.heuristic_seconds * 1e6, r.seconds * 1e6,
        std::max(0.0, 250 * (gain_of(r) - 1) / std::max(0.1, gain_of(records[0]) - 1)), gain_of(r));
  }
  return text(
      "<h3>Gain over the heuristic</h3>\n<p>The geometric mean over {} records is {:.2f}x.</p>\n"
      "<div class='scroll'><table><tr><th>Problem<th>Heuristic, &micro;s<th>Tuned, "
      "&micro;s<th>Gain\n{}</table></div>\n",
      records.size(), std::exp(logs / static_cast<double>(records.size())), rows);
}

std::string winners(const Records& records) {
  std::string rows;
  for (const Record& r : records) {
    if (is_model(r)) continue;
    rows += text("<tr><td>{}<td>{}<td>{}\n", escaped(title_of(r)),
                 r.seconds > 0 ? text("{:.1f}", r.seconds * 1e6) : "",
                 escaped(joined(split(spelt(r.params), ","), ", ")));
  }
  if (rows.empty()) return "";
  return text(
      "<h3>Winners</h3>\n<div class='scroll'><table><tr><th>Problem<th>Time, &micro;s"
      "<th>Parameters\n{}</table></div>\n",
      rows);
}

using Searches = std::vector<std::pair<Record, std::vector<Trial>>>;

std::string influences(const Searches& searches) {
  constexpr double kLeastShare = 0.02;
  std::string rows;
  for (const auto& [subject, trials] : searches) {
    const std::vector<Influence> found = influences_in(trials);
    if (found.empty()) continue;
    std::string cell;
    for (const auto& [tunable, share] : found) {
      if (share < kLeastShare) break;
      cell += text("<span class='bar' style='width:{:.0f}px'></span>{} {:.0f}% ", 80 * share,
                   escaped(tunable), 100 * share);
    }
    rows += text("<tr><td>{}<td>{}<td>{}\n", escaped(title_of(subject)), trials.size(),
                 cell.empty() ? "none by itself" : cell);
  }
  if (rows.empty()) return "";
  return text(
      "<h3>Which tunables matter</h3>\n<p>Each share is the part of the variation in time that a "
      "tunable explains by itself, among the trials of a search. The rest comes from combinations "
      "and from noise. Shares under {:.0f}% are left out.</p>\n<div class='scroll'><table><tr>"
      "<th>Problem<th>Trials<th>Tunables\n{}</table></div>\n",
      100 * kLeastShare, rows);
}

std::string progress(const Searches& searches) {
  std::vector<std::pair<const Record*, std::vector<Point>>> lines;
  Point far{10, 1.05};
  for (const auto& [subject, trials] : searches) {
    std::vector<Point> line;
    double first = 0;
    for (size_t i = 0; i < trials.size(); ++i) {
      if (trials[i].status != Status::kOk) continue;
      if (line.empty()) first = trials[i].seconds;
      const Point point{static_cast<double>(i + 1), first / trials[i].seconds};
      if (!line.empty() && point.y <= line.back().y) continue;
      if (!line.empty()) line.push_back({point.x, line.back().y});
      line.push_back(point);
    }
    if (line.empty()) continue;
    line.push_back({static_cast<double>(trials.size()), line.back().y});
    far = {std::max(far.x, line.back().x), std::max(far.y, line.back().y * 1.02)};
    lines.emplace_back(&subject, line);
  }
  if (lines.empty()) return "";
  Plot plot({"trials", 1, far.x, true}, {"best so far, over the first right trial", 0.99, far.y});
  constexpr size_t kMostLabels = 20;
  std::ranges::stable_sort(lines, std::greater{},
                           [](const auto& each) { return each.second.back().y; });
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto& [subject, line] = lines[i];
    plot.line(line, i, title_of(*subject));
    if (i < kMostLabels) plot.label_end(line.back(), i, short_title(*subject));
  }
  const std::string note = text(
      "<p>The {} searches that gained most have labels. Point at any other for its name.</p>\n",
      kMostLabels);
  return "<h3>Search progress</h3>\n" + (lines.size() > kMostLabels ? note : "") + plot.svg();
}

std::string predictions(const Fit& fit) {
  constexpr size_t kMostDots = 1500;
  const size_t stride = 1 + fit.trials() / kMostDots;
  std::vector<std::pair<Point, const Record*>> dots;
  double least = HUGE_VAL;
  double most = 0;
  for (size_t count = 0; const Evidence& each : fit.evidence()) {
    for (size_t i = 0; i < each.predicted_seconds.size(); ++i) {
      if (count++ % stride != 0) continue;
      const Point at{each.samples[i].seconds * 1e6, each.predicted_seconds[i] * 1e6};
      dots.emplace_back(at, &each.subject);
      least = std::min({least, at.x / 1.2, at.y / 1.2});
      most = std::max({most, at.x * 1.2, at.y * 1.2});
    }
  }
  if (dots.empty()) return "";
  Plot plot({"measured, µs", least, most, true}, {"predicted, µs", least, most, true});
  plot.line({{least, least}, {most, most}}, 3, "equal");
  for (const auto& [at, subject] : dots)
    plot.dot(at, subject->call_size == "short" ? 1 : 0, title_of(*subject));
  plot.legend(0, "long calls");
  plot.legend(1, "short calls");
  return text(
      "<h3>Predicted against measured time of {}</h3>\n"
      "<p>Each trial is predicted by a model that was fitted without its problem. "
      "A kernel's model only ranks, so its predictions for a search are scaled to its mean time. "
      "The model's choice has {:.1f}% of the best trial's speed on average.</p>\n{}",
      escaped(dots[0].second->family), 100 * fit.model_speed().mean, plot.svg());
}

std::string failures(const Searches& searches) {
  constexpr int kMostRows = 200;
  std::map<Status, int> counts;
  std::string rows;
  int failed = 0;
  for (const auto& [subject, trials] : searches) {
    for (const Trial& trial : trials) {
      ++counts[trial.status];
      if (trial.status <= Status::kSlow || ++failed > kMostRows) continue;
      rows += text("<tr><td>{}<td>{}<td>{}<td>{}\n", escaped(title_of(subject)),
                   escaped(joined(split(trial.params, ","), ", ")),
                   kStatusNames.at(static_cast<int>(trial.status)), escaped(trial.detail));
    }
  }
  std::vector<std::string> totals;
  totals.reserve(counts.size());
  for (const auto& [status, count] : counts)
    totals.push_back(text("{} {}", count, kStatusNames.at(static_cast<int>(status))));
  return text(
      "<h3>Failures</h3>\n<p>{} trials failed. In all: {}.</p>\n<div "
      "class='scroll'><table>\n{}</table></div>\n",
      failed, totals.empty() ? "no trials" : joined(totals, ", "), rows);
}

}  // namespace

std::string problem_title(const Record& record) try {
  return describe(problem_in(record));
} catch (const Failure&) {
  return text("{} {}", record.family, spelt(record.problem));
}

std::string title_of(const Record& record) {
  const std::string problem = problem_title(record);
  return record.call_size.empty() || is_users(record.family)
             ? problem
             : text("{}, {}", problem, record.call_size);
}

std::string html_report(const Store& store,
                        const std::function<void(const std::string&)>& on_step) {
  const auto step = [&](const std::string& doing) {
    if (on_step) on_step(doing);
  };
  step("reading the trials");
  std::map<std::string, std::pair<Records, Searches>> devices;
  for (const Record& record : store.records()) devices[record.device].first.push_back(record);
  for (const Search& search : store.searches()) {
    devices[search.subject.device].second.emplace_back(search.subject, store.trials(search.id));
  }
  const std::vector<Fit> fits =
      Fit::all_in(store, Settings::from_environment().threads, [&](const Fit& fit) {
        step(text("testing a model of {} on {}", fit.evidence().front().subject.family,
                  fit.basis()));
      });
  std::string html = kHead;
  if (devices.empty()) html += "<p>The database is empty.</p>\n";
  for (const auto& [device, contents] : devices) {
    const auto& [records, searches] = contents;
    step(text("drawing {} records and {} searches of {}", records.size(), searches.size(), device));
    html += text("<h2>{}</h2>\n{}{}", escaped(device), winners(records),
                 roofline(records, store.roofs(device)));
    std::set<std::string> families;
    for (const Record& record : records) {
      if (families.insert(record.family).second) html += heat_map(records, record.family);
    }
    html += gains(records) + influences(searches) + progress(searches);
    for (const Fit& fit : fits) {
      if (fit.evidence().front().subject.device == device) html += predictions(fit);
    }
    html += failures(searches);
  }
  return html + "</html>\n";
}

}  // namespace smmforge
