#include <unistd.h>

#include <csignal>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parameter_output.hpp"
#include "tuning/report/report.hpp"
#include "tuning/search/tuner.hpp"

namespace smmforge::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

Shard shard_in(const std::string& words) {
  const auto parts = split(words, "/");
  const auto number = [&](size_t i) {
    return parts.size() == 2 ? parse_number<int>(parts[i]).value_or(-1) : -1;
  };
  if (number(0) < 0 || number(0) >= number(1)) {
    refuse("--shard is '{}', but must be I/N with I from 0 to N - 1", words);
  }
  return {number(0), number(1)};
}

// A bar on a terminal, and a line for each result anywhere.
class Progress final : public TuneObserver {
 public:
  Progress(const std::vector<Job>& jobs, Clock::time_point end, bool as_json)
      : jobs_(jobs), end_(end), budget_(seconds_until(end)), as_json_(as_json) {}

  bool on_progress(size_t job, const std::deque<PartSearch>& parts) override {
    if (on_terminal_ && Clock::now() >= next_draw_ && !parts.empty()) {
      constexpr int kWidth = 16;
      const double left = std::max(0.0, seconds_until(end_));
      const auto filled = static_cast<size_t>(kWidth * (1 - left / budget_));
      std::string line = text("[{:<{}}] {:.0f}s left, {}/{} {}", std::string(filled, '#'), kWidth,
                              left, job + 1, jobs_.size(), jobs_[job].parts[0].cases[0].name);
      if (parts[0].gain() > 0)
        line += text(", {} trials, best {:.2f}x", parts[0].trials(), parts[0].gain());
      std::fprintf(stderr, "\r\033[K%.79s", line.c_str());
      next_draw_ = in_seconds(0.2);
    }
    return interrupted == 0;
  }

  void on_done(size_t job, const std::deque<PartSearch>& parts, const std::string& fault) override {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
    const std::string name = describe(jobs_[job].problem);
    if (!fault.empty()) tell(text("smmforge: cannot run {}: {}", name, fault));
    failed |= !fault.empty();
    for (const PartSearch& part : parts) {
      if (const auto& record = part.result()) {
        report(*record, part);
      } else if (part.exhausted()) {
        tell(text(
            "{}: {}", name,
            part.has_right_trial() ? "tuned before" : "every candidate failed; see the report"));
        failed |= !part.has_right_trial();
      }
    }
  }

  Json results = Json::array();
  bool failed = false;

 private:
  void report(const Record& record, const PartSearch& part) {
    results.push_back({{"case", title_of(record)},
                       {"seconds", record.seconds},
                       {"heuristic_seconds", record.heuristic_seconds},
                       {"trials", part.trials()},
                       {"space", part.space()},
                       {"params", spelt(record.params)}});
    if (as_json_) return;
    print_line(text("{:<48} {:9.1f} us, {:.2f}x the heuristic, {} trials of {}", title_of(record),
                    record.seconds * 1e6, record.heuristic_seconds / record.seconds, part.trials(),
                    part.space()));
  }

  const std::vector<Job>& jobs_;
  Clock::time_point end_;
  double budget_;
  bool as_json_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point next_draw_;
};

}  // namespace

int run_tune(const Common& common, const TuneArguments& arguments) {
  const TuneOptions options{
      static_cast<StrategyKind>(index_of(arguments.strategy, kStrategyNames).value()),
      in_seconds(seconds_in(arguments.budget)), arguments.trials > 0 ? arguments.trials : SIZE_MAX,
      arguments.deadline};
  const Shard shard = shard_in(arguments.shard);
  Settings settings = Settings::from_environment();
  if (common.threads > 0) settings.threads = common.threads;
  const Machine machine = describe_machine([&] { return common.settings(); });
  settings.backend = machine.backend;

  // A trial should take milliseconds.
  CaseOptions sizes = common.case_options(settings);
  sizes.for_tuning = true;
  sizes.most_flops = machine.device.is_cpu() ? 2e8 : 1e10;
  sizes.streamed_bytes = machine.device.is_cpu() ? 16 << 20 : 96 << 20;
  const std::vector<Job> jobs = jobs_for(common.cases(sizes), shard);

  const std::string own_db =
      shard.count == 1 ? "smmforge.db" : text("smmforge-{}-of-{}.db", shard.index, shard.count);
  const std::string db = common.db.empty() ? own_db : common.db;
  Store store(db, Store::Mode::kWrite);
  ParameterOutput output(common.output);
  output.update(store);
  tell(text("tuning {} problems on {} for at most {}; trials go to {}", jobs.size(),
            machine.device.name, arguments.budget, db));

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
  Progress progress(jobs, options.end, common.json);
  const size_t reached = tune(jobs, settings, machine, options, store, progress);
  output.update(store);
  if (common.json) print_json({{"device", machine.device.name}, {"results", progress.results}});
  if (reached < jobs.size() || interrupted != 0) {
    tell(text("{} after {} of {} problems; the same command goes on from here",
              interrupted != 0 ? "interrupted" : "the budget ended", reached, jobs.size()));
  }
  return interrupted != 0 || progress.failed ? 1 : 0;
}

}  // namespace smmforge::cli
