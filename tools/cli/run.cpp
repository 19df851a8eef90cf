// smmforge run: starts a program with the preload for CP2K, and waits for it.
//
// The preload appends lines of JSON to a log: {"rank": n} when a CP2K starts, and {"routines": ...}
// when its rank 0 ends. Only a parent can tell that there were none.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/jit/nvrtc.hpp"
#include "tools/cli/commands.hpp"

namespace smmforge::cli {
namespace {

// Installed, in the build tree, or beside the command as in the wheel.
std::string preload_file() {
  const std::filesystem::path here = std::filesystem::canonical("/proc/self/exe").parent_path();
  for (const char* folder : {SMMFORGE_BIN_TO_LIB, "../lib", "."}) {
    std::string file = (here / folder / "libsmmforge_cp2k.so").lexically_normal();
    if (!std::filesystem::exists(file)) continue;
    if (file.find_first_of(" :") == std::string::npos) return file;
    fail(Code::kUnavailable,
         "LD_PRELOAD cannot name '{}'; move smmforge to a path with no space or colon", file);
  }
  fail(Code::kUnavailable, "libsmmforge_cp2k.so is not installed with {}/smmforge", here.string());
}

class RunLog {
 public:
  RunLog()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) /
              "smmforge-run-XXXXXX") {
    const int file = mkstemp(path_.data());
    if (file < 0) fail(Code::kUnavailable, "cannot create {}: {}", path_, std::strerror(errno));
    close(file);
  }
  RunLog(const RunLog&) = delete;
  ~RunLog() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

  std::vector<nlohmann::ordered_json> lines() const {
    std::vector<nlohmann::ordered_json> all;
    std::ifstream file(path_);
    for (std::string line; std::getline(file, line);) {
      all.push_back(nlohmann::ordered_json::parse(line, nullptr, false));
    }
    return all;
  }

 private:
  std::string path_;
};

[[noreturn]] void become_program(std::vector<std::string> words, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
  if (getppid() != parent) raise(SIGKILL);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments[0], arguments.data());
  const int error = errno;
  std::fprintf(stderr, "smmforge: cannot run '%s': %s\n", arguments[0], std::strerror(error));
  _exit(error == ENOENT ? 127 : 126);  // as a shell does
}

// Returns the status as waitpid gives it. Later signals stay blocked, so the report is written.
int run_to_its_end(const std::vector<std::string>& words) {
  sigset_t passed_on;
  sigfillset(&passed_on);
  for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&passed_on, stop);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &passed_on, &before);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no status
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail(Code::kUnavailable, "cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    become_program(words, parent);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&passed_on, &info);
    // The terminal sends Ctrl-C to both of us.
    const bool has_it = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal > 0 && signal != SIGCHLD && !has_it) kill(child, signal);
  }
  return status;
}

[[noreturn]] void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);  // it would replace the program's
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

// A script may run CP2K several times.
void add_routines(nlohmann::ordered_json& totals, const nlohmann::ordered_json& more) {
  if (totals.empty()) {
    totals = more;
    return;
  }
  for (size_t i = 0; i < totals.size(); ++i) {
    nlohmann::ordered_json& total = totals[i];
    const nlohmann::ordered_json& next = more.at(i);
    for (const char* key : {"taken", "forwarded"})
      total[key] = total.value(key, 0L) + next.value(key, 0L);
    total["seconds"] = total.value("seconds", 0.0) + next.value("seconds", 0.0);
    for (const auto& [reason, count] : next.at("reasons").items()) {
      total["reasons"][reason] = total["reasons"].value(reason, 0L) + count.get<int64_t>();
    }
    if (next.contains("difference"))
      total["difference"] = std::max(total["difference"], next["difference"]);
  }
}

void conclude(const RunLog& log, bool is_first_rank, bool started, const std::string& report) {
  auto routines = nlohmann::ordered_json::array();
  bool seen = false;
  bool seen_first = false;
  for (const auto& line : log.lines()) {
    seen = true;
    seen_first = seen_first || (line.contains("rank") && line["rank"] == 0);
    if (line.contains("routines")) add_routines(routines, line["routines"]);
  }
  if (seen ? !seen_first : !is_first_rank) return;
  if (!seen && started) {
    std::fputs(
        "smmforge: took nothing over: no CP2K with a shared libcp2k ran here. A static CP2K, whose "
        "routines are in its executable, cannot be taken over\n",
        stderr);
  } else if (seen && routines.empty()) {
    std::fputs("smmforge: CP2K ended before it could say what was taken over\n", stderr);
  }
  if (!report.empty())
    write_output(report, nlohmann::ordered_json{{"routines", routines}}.dump(2) + "\n");
}

}  // namespace

int run_program(const Common& common) {
  if (common.inputs.empty())
    refuse("run needs a program, as in: smmforge run -- cp2k.psmp -i FILE");
  const PreloadSettings settings = PreloadSettings::from_environment();
  const bool is_first_rank = settings.rank.value_or(0) == 0;
  // The preload goes in all the same, since other ranks may have a GPU and would wait for this one.
  if (!Settings::from_environment().backend && is_first_rank && installed_driver_version() == 0) {
    std::fputs("smmforge: there is no GPU and SMMFORGE_BACKEND is not set, so CP2K runs as stock\n",
               stderr);
  }
  // After the others: a sanitizer's runtime must come first.
  const std::string preloads =
      settings.preloads + (settings.preloads.empty() ? "" : ":") + preload_file();
  int status = 0;
  {
    const RunLog log;
    setenv("LD_PRELOAD", preloads.c_str(), 1);
    setenv(kRunLogVariable, log.path().c_str(), 1);
    status = run_to_its_end(common.inputs);
    const bool started =
        !WIFEXITED(status) || (WEXITSTATUS(status) != 126 && WEXITSTATUS(status) != 127);
    try {
      conclude(log, is_first_rank, started, common.output);
    } catch (const std::exception& error) {
      if (status == 0) throw;
      std::fprintf(stderr, "smmforge: %s\n", error.what());
    }
  }
  if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace smmforge::cli
