#include "runtime/offload/takeover.hpp"

#include <cfloat>
#include <cmath>

#include "generator/core/error.hpp"

namespace smmforge::offload {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Takeovers::Takeovers(const Host& host, Pool& pool, const PreloadSettings& settings, int node,
                     const Communicator* job)
    : host_(host),
      pool_(pool),
      settings_(settings),
      node_(node),
      job_(job),
      threads_(std::min(host.threads(), usable_cores())) {}

Outcome Takeovers::attempt(const Routine& routine, Call& call,
                           const std::function<void()>& forward) {
  const Communicator* communicator = call.communicator();
  if (communicator != nullptr && communicator->size() == 1) communicator = nullptr;
  const Ranks& all = ranks_of(communicator);
  const std::span routines = host_.routines();
  const auto number = std::ranges::find(routines, &routine) - routines.begin();
  const double started = seconds_now();
  Outcome outcome;
  try {
    if (number == std::ssize(routines)) fail(Code::kInternal, "the routine has no row");
    if (communicator != nullptr && (job_ == nullptr || !job_->contains(*communicator)))
      refuse("its ranks did not start together");
    call.read_arguments(settings_);
    all.together([&] {
      const bool takes_all = settings_.take == Take::kAll;
      Group* group = group_of(communicator, takes_all);
      if (const char* reason = takes_all ? nullptr : weigh(call, communicator, group)) {
        outcome.reason_to_forward = reason;
        return;
      }
      const HostTimer timer(&host_, std::string("smmforge_") + routine.name);
      const LentThreads lent(host_.threads(), [&](const LentThreads::Member& member) {
        host_.on_all_threads(member);
      });
      if (group == nullptr) group = group_of(communicator, true);
      if (routine.compute != nullptr)
        ask_leader(static_cast<int>(number), call, communicator, *group);
      all.checkpoint();
      if (settings_.verify) verify(call, all, forward, outcome);
      const HostTimer writing(&host_, "smmforge_write");
      if (!outcome.is_wrong) call.commit(threads_);
      outcome.leaders = group->leader_ranks();
    });
  } catch (const std::exception& error) {
    outcome.reason_to_forward = error.what();
  }
  outcome.seconds += seconds_now() - started;
  return outcome;
}

void Takeovers::ask_leader(int routine, Call& call, const Communicator* communicator,
                           Group& group) {
  {
    const HostTimer reading(&host_, "smmforge_read");
    pool_.request().clear();
    call.write_request(pool_.request(), group.placement(), threads_);
  }
  const Reader reply = group.compute(communicator, routine, [&] {
    if (job_ != nullptr) job_->make_progress();
  });
  call.read_reply(reply, threads_);
}

// Returns null if a rank's GPU is still starting, unless it `waits`. The answer is the same on all.
Group* Takeovers::group_of(const Communicator* communicator, bool waits) {
  std::shared_ptr<void>& kept = communicator != nullptr ? communicator->attachment() : own_group_;
  if (!kept) {
    const Ranks& all = ranks_of(communicator);
    double starting = !waits && pool_.is_starting() ? 1 : 0;
    all.sum({&starting, 1});
    if (starting > 0) return nullptr;
    auto formed = std::make_shared<Group>(communicator, pool_, node_);
    all.checkpoint();
    kept = std::move(formed);
  }
  return static_cast<Group*>(kept.get());
}

// The first rank's GPU stands for all, so that all ranks decide alike.
const char* Takeovers::weigh(Call& call, const Communicator* communicator, Group* group) {
  const Ranks& all = ranks_of(communicator);
  const bool decides = all.rank() == 0;
  GpuModel gpu =
      group != nullptr && decides ? pool_.gpu_model() : GpuModel{gpu_of_arch(90), nullptr};
  gpu.is_hosts_too = host_.gpu().has_value();
  const Cost cost = call.cost(all, gpu);
  std::array shared{decides ? cost.gpu_seconds : 0, static_cast<double>(host_.threads()),
                    host_.gpu() ? 1.0 : 0.0, pool_.is_preparing() ? 1.0 : 0.0};
  all.sum(shared);
  Cost agreed = cost;
  agreed.gpu_seconds = shared[0];
  return reason_to_forward(agreed, {.cores = static_cast<int>(shared[1]),
                                    .nodes = group != nullptr ? group->nodes() : 1,
                                    .pools = group != nullptr ? group->placement().pools : 1,
                                    .host_uses_gpus = shared[2] > 0,
                                    .gpus_are_starting = group == nullptr || shared[3] > 0});
}

// Our results wait in the reply while the host writes its own. If they differ, the host's stay.
void Takeovers::verify(Call& call, const Ranks& all, const std::function<void()>& forward,
                       Outcome& outcome) {
  outcome.seconds += seconds_now();
  host_is_repeating_ = true;
  forward();
  host_is_repeating_ = false;
  outcome.host_has_done_it = true;
  outcome.seconds -= seconds_now();

  Difference whole{0, 0};
  for (const auto [largest, allowed] : all.gather_plain(call.compare_with_host())) {
    whole.largest = std::max(whole.largest, std::isfinite(largest) ? largest : DBL_MAX);
    whole.allowed = std::max(whole.allowed, std::isfinite(allowed) ? allowed : 0);
  }
  outcome.difference = whole.largest;
  outcome.is_wrong = whole.largest > whole.allowed;
}

}  // namespace smmforge::offload
