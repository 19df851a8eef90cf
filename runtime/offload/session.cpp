#include "runtime/offload/session.hpp"

#include <utility>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/offload/agreement.hpp"

namespace smmforge::offload {
namespace {

constexpr const char* kNotAgreed = "the ranks had not yet agreed to start";

// The agreed settings, and each other variable of ours that this rank has.
std::set<std::string> settings_to_tell(const PreloadSettings& agreed) {
  const std::string spelt = agreed.spelt();
  std::map<std::string, std::string> by_name;
  const auto tell = [&](std::string_view entry) {
    by_name.try_emplace(std::string(entry.substr(0, entry.find('='))), entry);
  };
  std::ranges::for_each(split(spelt), tell);
  std::ranges::for_each(variables_in_effect(), tell);
  std::set<std::string> entries;
  for (const auto& [name, entry] : by_name) entries.insert(entry);
  return entries;
}

Ledger entry_for(const Routine& routine, const Outcome& outcome) {
  Tally tally{routine.name};
  if (!outcome.reason_to_forward.empty()) {
    tally.forwarded = tally.reasons[outcome.reason_to_forward] = 1;
    return {.routines = {tally}};
  }
  tally.taken = 1;
  tally.seconds = outcome.seconds;
  tally.checked = outcome.difference ? 1 : 0;
  tally.wrong = outcome.is_wrong ? 1 : 0;
  tally.difference = outcome.difference.value_or(0);
  return {.routines = {tally}, .leaders = {outcome.leaders.begin(), outcome.leaders.end()}};
}

}  // namespace

Session::Session(const Host& host, int rank, const PreloadSettings& settings)
    : host_(host), rank_(rank), settings_(settings), obstacle_(kNotAgreed) {
  if (settings.take == Take::kNone) return;
  try {
    pool_ = std::make_unique<Pool>(host, settings.local_rank.value_or(rank));
  } catch (const std::exception& error) {
    stand_down(error.what());
  }
}

void Session::stand_down(const std::string& reason, bool can_read_calls) {
  if (!std::exchange(has_stood_down_, true)) obstacle_ = reason;
  can_read_calls_ = can_read_calls_ && can_read_calls;
}

void Session::agree(std::unique_ptr<Communicator> job) {
  const Ranks& all = ranks_of(job.get());
  Agreement agreed;
  try {
    all.together([&] {
      if (has_stood_down_) refuse("{}", obstacle_);
      agreed = offload::agree(all, settings_, pool_.get());
    });
  } catch (const SharedFailure& failure) {
    return stand_down(failure.what());
  }
  job_ = std::move(job);
  settings_ = agreed.settings;
  std::call_once(opening_, [&] {
    open_accounts(std::move(agreed.journal), agreed.keeps_journal, agreed.speaks,
                  {.notes = agreed.notes, .ranks = all.size(), .nodes = agreed.nodes});
  });
  if (settings_.take == Take::kNone) return stand_down("SMMFORGE_TAKE is none");
  pool_->form(std::move(agreed.neighbours), settings_.pool);
  takeovers_.emplace(host_, *pool_, settings_, agreed.node, job_.get());
  obstacle_.clear();
}

void Session::open_accounts(std::unique_ptr<Journal> journal, bool counts_run, bool speaks,
                            Ledger facts) {
  for (const Routine* routine : host_.routines()) facts.routine(routine->name);
  facts.versions = {"smmforge " SMMFORGE_VERSION, host_.name()};
  facts.settings = settings_to_tell(settings_);
  accounts_.enter(facts);
  accounts_.open(std::move(journal), counts_run, speaks);
}

// Without an agreement the ranks know nothing of each other, so each has only its own journal.
void Session::open_accounts_alone() {
  std::call_once(opening_, [&] {
    Ledger facts;
    if (has_stood_down_) facts.notes = {obstacle_};
    open_accounts(Journal::open(settings_.journal), rank_ == 0, rank_ == 0, facts);
  });
}

void Session::take_over(const Routine& routine, const DescribeCall& describe,
                        const std::function<void()>& forward) noexcept {
  if (takeovers_ && takeovers_->host_is_repeating()) return forward();
  if (has_stood_down_) open_accounts_alone();
  bool counts_here = rank_ == 0;
  const Outcome outcome = attempt(routine, describe, forward, counts_here);
  const bool taken = outcome.reason_to_forward.empty();
  if (taken && !std::exchange(has_named_device_, true)) {
    Ledger device{.devices = {pool_->device_name()}};
    if (!pool_->cuda_versions().empty()) device.versions = {pool_->cuda_versions()};
    accounts_.enter(device);
  }
  if (counts_here) accounts_.enter(entry_for(routine, outcome));
  if (!taken && !outcome.host_has_done_it) forward();
}

// The first rank of a call counts it. If its ranks are not known, the host's first rank does.
Outcome Session::attempt(const Routine& routine, const DescribeCall& describe,
                         const std::function<void()>& forward, bool& counts_here) {
  if (!can_read_calls_) return {obstacle_};
  if (!settings_.allows(routine.subject)) return {kLeftOut};
  try {
    const std::unique_ptr<Call> call = describe();
    counts_here = ranks_of(call->communicator()).rank() == 0;
    return obstacle_.empty() ? takeovers_->attempt(routine, *call, forward) : Outcome{obstacle_};
  } catch (const std::exception& error) {
    return {obstacle_.empty() ? error.what() : obstacle_};
  }
}

void Session::prepare(Preparations::Need need, Preparations::Job job) {
  if (obstacle_.empty()) pool_->prepare(need, std::move(job));
}

void Session::finish() noexcept {
  open_accounts_alone();
  try {
    // This is also the barrier after which no rank needs its leader.
    accounts_.close(ranks_of(job_.get()));
  } catch (const std::exception& error) {
    warn_once("summary", text("cannot make the summary: {}", error.what()));
  }
  stand_down("the program had ended");
  if (pool_) pool_->close();
}

void Session::finish_alone() noexcept {
  if (!job_ || job_->size() == 1) return finish();
  accounts_.close_alone();
  if (pool_) pool_->close();
}

}  // namespace smmforge::offload
