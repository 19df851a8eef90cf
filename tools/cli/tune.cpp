#include <unistd.h>

#include <csignal>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parameter_output.hpp"
#include "tuning/report/report.hpp"
#include "tuning/search/tuner.hpp"

namespace smmforge::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// The tuner stops and writes what it has. Should that wait for a lock or a pipe, the alarm ends it.
void interrupt(int /*signal*/) {
  constexpr int kSecondsToFinish = 20;
  if (interrupted == 0) alarm(kSecondsToFinish);
  interrupted = 1;
}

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

// Python's Kernel.tune has the GPU open already. It passes the name, the architecture, the
// multiprocessors, the shared bytes and NVRTC's version, which saves starting the driver once more.
Machine machine_for(const Common& common, const std::vector<std::string>& known) {
  if (known.empty()) return describe_machine([&] { return common.settings(); });
  const auto number = [&](size_t i) { return parse_number<int>(known.at(i)).value_or(0); };
  return {BackendKind::kCuda, {known[0], number(1), number(2), number(3)}, "NVRTC " + known.at(4)};
}

// Prints a line for each result, and on a terminal also a progress bar.
class Progress final : public TuneObserver {
 public:
  Progress(const std::vector<Study>& studies, Clock::time_point end, const Common& common,
           ParameterOutput& output, const Store& store, bool as_lines)
      : studies_(studies),
        end_(end),
        budget_(seconds_until(end)),
        common_(common),
        output_(output),
        store_(store),
        as_lines_(as_lines) {}

  bool on_progress(size_t study, const std::deque<PartSearch>& parts) override {
    if (as_lines_ && !parts.empty()) print_progress(study, parts[0]);
    if (on_terminal_ && Clock::now() >= next_draw_ && !parts.empty()) {
      constexpr int kWidth = 16;
      const double left = std::max(0.0, seconds_until(end_));
      const auto filled = static_cast<size_t>(kWidth * (1 - left / budget_));
      std::string line =
          text("[{:<{}}] {:.0f}s left, {}/{} {}", std::string(filled, '#'), kWidth, left, study + 1,
               studies_.size(), studies_[study].parts[0].cases[0].name);
      if (parts[0].gain() > 0)
        line += text(", {} trials, best {:.2f}x", parts[0].trials(), parts[0].gain());
      std::fprintf(stderr, "\r\033[K%.79s", line.c_str());
      next_draw_ = in_seconds(0.2);
    }
    return interrupted == 0;
  }

  void on_done(size_t study, const std::deque<PartSearch>& parts,
               const std::string& fault) override {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
    const std::string name = describe(studies_[study].problem);
    if (!fault.empty()) tell(text("smmforge: cannot run {}: {}", name, fault));
    failed |= !fault.empty();
    bool unfinished = false;
    for (const PartSearch& part : parts) {
      if (const auto& record = part.result()) {
        report(*record, part);
        output_.add(*record);
        if (part.has_contradiction()) {
          tell(name +
               ": some timings contradict each other, as on a busy machine, so the record claims "
               "only the gain that all show");
        }
      } else if (part.tuned_before()) {
        tell(name + ": tuned before");
      } else if (part.exhausted() && !part.has_right_trial()) {
        tell(name + ": every candidate failed; see the report");
        if (is_users(name)) {
          tell(
              "if the default configuration's results vary from run to run, raise the kernel's "
              "tolerance or mark those arguments as scratch");
        }
        failed = true;
      } else {
        unfinished = fault.empty();
      }
    }
    if (unfinished) tell(name + ": stopped before the final timing; only its trials are kept");
    finished += unfinished ? 0 : 1;
    if (interrupted == 0) output_.write_if_due(store_);
  }

  size_t finished = 0;
  Json results = Json::array();
  bool failed = false;

 private:
  // A line comes five times a second, and at once for a new leader.
  void print_progress(size_t study, const PartSearch& part) {
    const std::string leader = part.leader();
    if (Clock::now() < next_draw_ && leader == leader_) return;
    leader_ = leader;
    next_draw_ = in_seconds(0.2);
    const Json line{{"problem", describe(studies_[study].problem)},
                    {"seconds", budget_ - seconds_until(end_)},
                    {"budget", budget_},
                    {"trials", part.trials()},
                    {"space", part.space()},
                    {"gain", part.gain()},
                    {"params", leader}};
    tell(line.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  void report(const Record& record, const PartSearch& part) {
    results.push_back({{"case", title_of(record)},
                       {"seconds", record.seconds},
                       {"heuristic_seconds", record.heuristic_seconds},
                       {"trials", part.trials()},
                       {"space", part.space()},
                       {"params", spelt(record.params)}});
    if (common_.json) return;
    const bool output_taken = !common_.output.empty() && is_standard_output(common_.output);
    const double gain = record.heuristic_seconds / record.seconds;
    (output_taken ? tell : print_line)(
        text("{:<48} {:9.1f} us, {}{} trials of {}", title_of(record), record.seconds * 1e6,
             gain > 0 ? text("{:.2f}x the heuristic, ", gain) : "", part.trials(), part.space()));
  }

  const std::vector<Study>& studies_;
  Clock::time_point end_;
  double budget_;
  const Common& common_;
  ParameterOutput& output_;
  const Store& store_;
  bool as_lines_;
  bool on_terminal_ = !as_lines_ && isatty(STDERR_FILENO) != 0;
  std::string leader_;
  Clock::time_point next_draw_;
};

}  // namespace

int run_tune(const Common& common, const TuneArguments& arguments) {
  Settings settings = Settings::from_environment();
  if (common.threads > 0) settings.threads = common.threads;
  const TuneOptions options{
      static_cast<StrategyKind>(index_of(arguments.strategy, kStrategyNames).value()),
      in_seconds(seconds_in(arguments.budget)),
      arguments.trials > 0 ? arguments.trials : SIZE_MAX,
      arguments.deadline,
      settings.threads,
      arguments.seed};
  const Shard shard = shard_in(arguments.shard);
  const Machine machine = machine_for(common, arguments.known_gpu);
  settings.backend = machine.backend;

  // A trial should take milliseconds.
  CaseOptions sizes = common.case_options(settings);
  sizes.for_tuning = true;
  sizes.most_flops = machine.device.is_cpu() ? 2e8 : 1e10;
  sizes.streamed_bytes = machine.device.is_cpu() ? 16 << 20 : 96 << 20;
  std::vector<Case> cases = common.cases(sizes);
  check_backend_runs(cases, machine.backend);
  // Times on another number of threads cannot be compared with the usual ones.
  if (machine.device.is_cpu() && settings.threads != usable_cores()) {
    for (Case& each : cases)
      each.fingerprint +=
          text("{}threads{}", each.fingerprint.empty() ? "" : "-", settings.threads);
  }
  const std::vector<Study> studies = studies_for(cases, shard);

  const std::string own_db =
      shard.count == 1 ? kUsualDatabase : text("smmforge-{}-of-{}.db", shard.index, shard.count);
  const std::string db = common.db.empty() ? own_db : common.db;
  common.check_output_spares(db, "database");
  ParameterOutput output(common.output);
  // A winner replaces the file's record, so it has to beat that one.
  if (!output.first_records().empty())
    settings.params.emplace(settings.params.begin(), common.output);
  Store store(db, Store::Mode::kWrite);
  store.put(output.first_records(), Store::Keep::kOld);
  tell(text("tuning {} problems on {} for at most {}; trials go to {}", studies.size(),
            machine.device.name, arguments.budget, db));

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, interrupt);
  Progress progress(studies, options.end, common, output, store, arguments.progress_lines);
  tune(studies, settings, machine, options, store, progress);
  output.write(store.records());
  if (common.json) print_json({{"device", machine.device.name}, {"results", progress.results}});
  if (progress.finished < studies.size() || interrupted != 0) {
    tell(text("{} after {} of {} problems; the same command goes on from here",
              interrupted != 0 ? "interrupted" : "the budget ended", progress.finished,
              studies.size()));
  }
  return interrupted != 0 || progress.failed ? 1 : 0;
}

}  // namespace smmforge::cli
