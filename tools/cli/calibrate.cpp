// Takes a GPU from nothing to cost models, with several tuners that take turns on it.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <random>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tuning/store/store.hpp"
#include "tuning/workers/services.hpp"

namespace smmforge::cli {
namespace {

constexpr int kSecondsForAProblem = 8;
constexpr int kLeastCalibration = 10;

struct TunerRun {
  int seconds;
  std::string arguments;  // They are words of our own, with no quotes.
  bool deterministic = false;
};

// Draws the random problems of one round, in which each lane works for so many seconds.
class RoundPlan {
 public:
  RoundPlan(int seconds, int lanes) : seconds_(seconds), lanes_(lanes) {}

  std::vector<TunerRun> kernels() {
    constexpr std::array kPatterns{"96:80", "128:50", "200:15", "160:15/100", "160:100/15"};
    add(31, 128, "");
    add(5, 64, "--b-layout normal");
    add(4, 48, "--family runs");
    add(3, 48, "", true);
    for (const char* pattern : kPatterns) add(3, 40, text("--family patch --pattern {}", pattern));
    for (const char* type : {"f32", "c64", "c128"}) {
      add(10, 128, text("--type {}", type));
      add(4, 32,
          text("--type {} --family patch --pattern {}", type,
               kPatterns.at(between(0, std::ssize(kPatterns) - 1))));
    }
    // A very short round has too little time for any of those.
    if (runs_.empty()) runs_.push_back({seconds_, sizes(32, 3, "x")});
    std::ranges::stable_sort(runs_, std::greater{}, &TunerRun::seconds);
    return runs_;
  }

  std::vector<TunerRun> routes() {
    for (const char* type : {"f64", "f64", "f64", "f64", "f32", "c64", "c128", "c128"}) {
      runs_.push_back({seconds_ * lanes_ / 8 + 1,
                       text("--routes --trials 10 --type {} {} {} {} {} {} {} {}", type,
                            between(2, 11), sizes(24, 3, ","), between(12, 35), sizes(24, 2, ","),
                            between(1, 80), sizes(24, 3, ","), between(2, 31))});
    }
    return runs_;
  }

 private:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  // Small sizes are the common ones, so a third of the problems have none over 32.
  std::string sizes(int most, size_t count, std::string_view separator) {
    const int limit = between(0, 2) == 0 ? std::min(most, 32) : most;
    std::vector<int> drawn(count);
    for (int& size : drawn) size = between(1, limit);
    return joined(drawn, separator);
  }

  // Spends a share of the round on runs of which none takes much more than half of it.
  void add(int percent, int most, const std::string& flags, bool deterministic = false) {
    for (int64_t left = int64_t{percent} * seconds_ * lanes_ / 100; left > 0;) {
      const auto budget =
          static_cast<int>(left < seconds_ / 2 + kSecondsForAProblem ? left : seconds_ / 2);
      left -= budget;
      const int problems = (budget + kSecondsForAProblem / 2) / kSecondsForAProblem;
      if (problems == 0) continue;
      TunerRun& run = runs_.emplace_back(TunerRun{budget, flags, deterministic});
      for (int i = 0; i < problems; ++i) run.arguments += ' ' + sizes(most, 3, "x");
    }
  }

  int seconds_;
  int lanes_;
  std::vector<TunerRun> runs_;
  std::mt19937 random_{std::random_device()()};
};

class Calibration {
 public:
  Calibration(const std::filesystem::path& folder, int lanes, bool dry_run)
      : folder_(std::filesystem::absolute(folder)), lanes_(lanes), dry_run_(dry_run) {}

  void run(const std::string& title, const std::vector<TunerRun>& runs) {
    tell(title);
    if (dry_run_) {
      for (const TunerRun& each : runs) {
        print_line(text("{}smmforge {}", each.deterministic ? "SMMFORGE_DETERMINISTIC=1 " : "",
                        command_of(each)));
      }
      return print_line("smmforge fit --db trials.db -o models.json");
    }
    std::map<pid_t, int> running;
    size_t done = 0;
    size_t failed = 0;
    const auto free_lane = [&] {
      int status = 0;
      const auto ended = running.extract(wait(&status));
      if (!ended) fail(Code::kInternal, "a tuner was lost: {}", std::strerror(errno));
      failed += status == 0 ? 0 : 1;
      tell(text("  {} of {} runs are done", ++done, runs.size()));
      return ended.mapped();
    };
    for (int next = 0; const TunerRun& each : runs) {
      const int lane = next < lanes_ ? next++ : free_lane();
      running[start(each, lane)] = lane;
    }
    while (!running.empty()) free_lane();
    if (failed > 0) tell(text("{} runs had failures; see {}", failed, file("tune.log")));
    gather();
    // A round that was too short for a model must not cost the later ones.
    try {
      run_fit({.output = file("models.json"), .db = file("trials.db")});
    } catch (const Failure& failure) {
      if (failure.code() != Code::kInvalidArgument) throw;
      tell(text("no model yet: {}", failure.what()));
    }
  }

 private:
  std::string file(const std::string& name) const { return folder_ / name; }

  static std::string command_of(const TunerRun& run) {
    return text("tune --backend cuda --threads 4 --budget {} {}", run.seconds,
                joined(split(run.arguments), " "));
  }

  // A later round starts from the choices of the models so far, and so meets their mistakes.
  pid_t start(const TunerRun& run, int lane) const {
    std::vector<std::string> words{"smmforge"};
    const std::string command = text("{} --db lane{}.db", command_of(run), lane);
    for (const std::string_view word : split(command)) words.emplace_back(word);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    std::string params = exists(folder_ / "models.json") ? "models.json" : "";
    for (const auto& path : Settings::from_environment().params)
      params += ':' + absolute(path).string();
    const pid_t child = fork();
    if (child < 0) fail(Code::kUnavailable, "cannot start a tuner: {}", std::strerror(errno));
    if (child > 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("SMMFORGE_PARAMS", params.c_str(), 1);
    if (run.deterministic) setenv("SMMFORGE_DETERMINISTIC", "1", 1);
    const int log = open(file("tune.log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (chdir(folder_.c_str()) == 0 && dup2(log, STDOUT_FILENO) >= 0 &&
        dup2(log, STDERR_FILENO) >= 0)
      execv("/proc/self/exe", arguments.data());
    _exit(1);
  }

  // This also takes up the lanes of an earlier calibration that was interrupted.
  void gather() const {
    Store store(file("trials.db"), Store::Mode::kWrite);
    for (const auto& lane : files_at(folder_, ".db")) {
      const std::string stem = lane.stem();
      if (!stem.starts_with("lane") || !parse_number<int>(stem.substr(4))) continue;
      store.merge(Store(lane, Store::Mode::kWrite));
      std::filesystem::remove(lane);
    }
  }

  std::filesystem::path folder_;
  int lanes_;
  bool dry_run_;
};

}  // namespace

int run_calibrate(const Common& common, const std::string& budget, bool dry_run) {
  const auto seconds = static_cast<int>(seconds_in(budget));
  constexpr int kMostSeconds = 1'000'000;
  if (seconds < kLeastCalibration || seconds > kMostSeconds)
    refuse("--budget is {}, but must be from {} to {} s", budget, kLeastCalibration, kMostSeconds);
  Settings settings = Settings::from_environment();
  settings.backend = BackendKind::kCuda;
  const int lanes = ((common.threads > 0 ? common.threads : settings.threads) + 2) / 3;
  const std::filesystem::path folder = common.inputs.at(0);
  if (!dry_run) {
    const Machine machine = describe_machine([&] { return settings; });
    std::error_code shows_below;
    std::filesystem::create_directories(folder, shows_below);
    check_writable(folder / "models.json");
    tell(text("calibrating {} for about {} s with {} tuners", machine.device.name, seconds, lanes));
  }
  Calibration calibration(folder, lanes, dry_run);
  calibration.run("round 1 of 3: kernels", RoundPlan(seconds * 40 / 100, lanes).kernels());
  calibration.run("round 2 of 3: kernels again", RoundPlan(seconds * 40 / 100, lanes).kernels());
  calibration.run("round 3 of 3: routes", RoundPlan(seconds * 12 / 100, lanes).routes());
  if (dry_run) return 0;
  if (!exists(folder / "models.json"))
    fail(Code::kUnavailable, "the trials were too few for a model; run it again with more time");
  tell(text("to use the models, add {} to SMMFORGE_PARAMS", (folder / "models.json").string()));
  return 0;
}

}  // namespace smmforge::cli
