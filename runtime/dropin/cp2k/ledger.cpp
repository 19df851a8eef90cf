#include "runtime/dropin/cp2k/ledger.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/engine.hpp"

namespace smmforge::cp2k {
namespace {

// One line, in one write, since ranks may share the file. On another node there is none.
void tell_run(const std::string& line) {
  const char* log = std::getenv(kRunLogVariable);
  const int file = log == nullptr ? -1 : open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  dprintf(file, "%s\n", line.c_str());
  close(file);
}

}  // namespace

Ledger& Ledger::get() {
  static auto& instance = *new Ledger;
  return instance;
}

void Ledger::open(int rank, int ranks) {
  if (process_ != 0) return;
  process_ = getpid();
  rank_ = rank;
  ranks_ = ranks;
  tell_run(text(R"({{"rank": {}}})", rank));
  std::atexit([] { get().close(); });
}

void Ledger::note_taken(Routine routine, double seconds, int pools,
                        std::optional<double> difference) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[static_cast<int>(routine)];
  ++entry.taken;
  entry.seconds += seconds;
  if (difference && (difference > entry.difference || std::isnan(*difference))) {
    entry.difference = difference;
  }
  pools_ = std::max(pools_, pools);
}

void Ledger::note_forwarded(Routine routine, const std::string& reason) {
  constexpr size_t kMostReasons = 8;  // some have numbers in them
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[static_cast<int>(routine)];
  ++entry.forwarded;
  const bool listed = entry.reasons.size() < kMostReasons || entry.reasons.contains(reason);
  ++entry.reasons[listed ? reason : "other reasons"];
}

void Ledger::close() const {
  if (process_ != getpid() || rank_ != 0) return;
  std::fputs(summary().c_str(), stderr);
  tell_run(json());
}

std::string Ledger::summary() const {
  const bool verified = std::ranges::any_of(
      entries_, [](const Entry& entry) { return entry.difference.has_value(); });
  const bool any =
      std::ranges::any_of(entries_, [](const Entry& entry) { return entry.taken > 0; });
  std::string rows;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.taken + entry.forwarded == 0) continue;
    rows += text("  {:<26}{:>8}{:>11}{:>10.2f}", kRoutineNames[i], entry.taken, entry.forwarded,
                 entry.seconds);
    rows += entry.difference ? text("{:>12.1e}\n", *entry.difference) : "\n";
    for (const auto& [reason, count] : entry.reasons) {
      rows += text("    {} forwarded: {}\n", count, reason);
    }
  }
  if (rows.empty()) return "smmforge: took nothing over: the run called none of our routines\n";
  std::string head =
      any ? "smmforge: ran on " + Engine::get().device_name() : "smmforge: took nothing over";
  if (any && ranks_ > 1)
    head += text(", with {} ranks in {} pool{}", ranks_, pools_, pools_ > 1 ? "s" : "");
  return text("{}\n  {:<26}{:>8}{:>11}{:>10}{}\n{}", head, "routine", "taken", "forwarded",
              "seconds", verified ? "  difference" : "", rows);
}

std::string Ledger::json() const {
  auto routines = nlohmann::ordered_json::array();
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    routines.push_back({{"name", kRoutineNames[i]},
                        {"taken", entry.taken},
                        {"forwarded", entry.forwarded},
                        {"seconds", entry.seconds},
                        {"reasons", entry.reasons}});
    if (entry.difference) routines.back()["difference"] = *entry.difference;
  }
  return nlohmann::ordered_json{{"routines", routines}}.dump(
      -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace smmforge::cp2k
