#include "runtime/offload/pool.hpp"

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/versions.hpp"
#include "runtime/core/jit/background.hpp"

namespace smmforge::offload {
namespace {

int usable_gpus() {
  int count = 0;
  try {
    count = count_gpus();
  } catch (const Failure& failure) {
    const std::string_view cause = failure.what();
    fail(Code::kUnavailable, "there is no GPU: {}", cause.substr(0, cause.find(" (")));
  }
  if (count == 0) fail(Code::kUnavailable, "there is no GPU");
  return count;
}

// Does one stage of the start, and tells the neighbours how it went.
void announce_stage(Mailbox& mailbox, Signal& signal, const std::function<void()>& stage) {
  try {
    stage();
  } catch (const std::exception& error) {
    mailbox.failure.set(error.what());
    signal.raise();
    throw;
  }
  signal.raise();
}

std::vector<int> cores_in(const cpu_set_t& set) {
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

}  // namespace

Pool::Pool(const Host& host, int rank_in_node)
    : host_(host),
      hosts_gpu_(host.gpu()),
      routines_(host.routines()),
      settings_(Settings::from_environment()),
      gpu_(gpu_of_arch(90)) {
  settings_.backend = settings_.backend.value_or(BackendKind::kCuda);
  try {
    segment_ = std::make_shared<Segment>(sizeof(Mailbox), true);
  } catch (const Failure& failure) {
    why_not_shared_ = failure.what();
    segment_ = std::make_shared<Segment>(sizeof(Mailbox), false);
  }
  new (segment_->as<void>()) Mailbox{};
  lend_cores(host.cores());
  // With fewer threads, a rank that waited for a compile would free too few cores for it.
  constexpr int kManyThreads = 4;
  if (host.threads() >= kManyThreads) keep_background_to_idle_cores();
  start_ = std::async(std::launch::async, &Pool::start, this, rank_in_node, roster_->get_future());
}

Pool::~Pool() { close(); }

void Pool::close() {
  closing_ = true;
  roster_.reset();
  start_.wait();
  preparations_.close();
  if (leader_) leader_->close();
}

void Pool::form(std::vector<Neighbour> neighbours, int most) {
  roster_->set_value({std::move(neighbours), std::min(most, kMostInPool)});
}

void Pool::start(int rank_in_node, std::future<Roster> roster) {
  become_background_thread();
  sched_getaffinity(0, sizeof own().cores, &own().cores);
  announce_stage(own(), own().identified, [&] { identify_gpu(rank_in_node); });
  announce_stage(own(), own().opened, [&] {
    find_members(roster.get());
    request_.emplace(own().request, members_.size() > 1);
    replies_.resize(members_.size());
    if (place_ == 0) lead();
  });
  await(mailbox_of(0).opened);
  const std::string_view failure = mailbox_of(0).failure.get();
  if (!failure.empty()) fail(Code::kUnavailable, "{}", failure);
}

void Pool::identify_gpu(int rank_in_node) {
  if (settings_.backend != BackendKind::kCuda) return own().gpu.set("cpu");
  const int gpus = usable_gpus();
  ordinal_ = hosts_gpu_.value_or(rank_in_node % gpus);
  gpu_ = describe_gpu(ordinal_);
  own().gpu.set(gpu_uuid(ordinal_));
}

// The neighbours with this rank's GPU are cut, in order, into pools of the largest size allowed.
void Pool::find_members(const Roster& roster) {
  std::vector<Neighbour> alike;
  size_t own_index = 0;
  for (const Neighbour& neighbour : roster.neighbours) {
    const Mailbox& theirs = *neighbour.mailbox->as<Mailbox>();
    await(theirs.identified);
    if (neighbour.mailbox == segment_) own_index = alike.size();
    if (theirs.gpu.get() == own().gpu.get()) alike.push_back(neighbour);
  }
  place_ = static_cast<int>(own_index % roster.most);
  const std::span rest = std::span(alike).subspan(own_index - place_);
  members_.assign(rest.begin(), rest.begin() + std::min<int64_t>(std::ssize(rest), roster.most));
}

void Pool::lead() {
  std::vector<Mailbox*> mailboxes;
  for (const Neighbour& member : members_) {
    mailboxes.push_back(member.mailbox->as<Mailbox>());
    // The members sleep while their leader works, so it may use the cores that they are bound to.
    lend_cores(cores_in(mailboxes.back()->cores));
  }
  // With a GPU the leader's threads only copy, and more than these would not copy faster.
  constexpr int kEnoughToCopy = 16;
  Settings settings = settings_;
  if (settings.backend == BackendKind::kCuda)
    settings.threads = std::min(usable_cores(), kEnoughToCopy);
  leader_ =
      std::make_unique<Leader>(settings, ordinal_, hosts_gpu_.has_value(), routines_, mailboxes);
  leader_->open(preparations_);
  own().gpu_name.set(leader_->device_name());
  if (settings.backend == BackendKind::kCuda) {
    own().cuda_versions.set(text("driver for CUDA {}, NVRTC {}", spelt_version(cuda().version),
                                 Nvrtc::get().version()));
  }
}

void Pool::await(const Signal& signal) const {
  signal.await_change(0, [&] {
    if (closing_) fail(Code::kStopped, "the program is ending");
  });
}

// A start that has lasted this long is probably waiting for a core, which a sleeping call frees.
bool Pool::may_go_without_gpu() const {
  constexpr std::chrono::seconds kLongestStart(5);
  return !settings_.deterministic && std::chrono::steady_clock::now() - made_ < kLongestStart;
}

bool Pool::is_starting() const {
  return may_go_without_gpu() &&
         start_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

GpuModel Pool::gpu_model() {
  const auto ranks = static_cast<int>(members_.size());
  if (settings_.backend != BackendKind::kCuda) return {gpu_, nullptr, ranks};
  if (!catalogue_) catalogue_.emplace(settings_);
  return {gpu_, &*catalogue_, ranks};
}

Reader Pool::compute(const Order& order, const Ranks& leaders,
                     const std::function<void()>& meanwhile) {
  const auto wake = [](Mailbox* mailbox) { mailbox->finished.raise(); };
  const std::unique_ptr<Mailbox, decltype(wake)> in_any_case(&own());
  if (leader_) return leader_->compute(order, *request_, leaders, host_);
  own().order = order;
  await_leader(own(), leaders, meanwhile);
  return reply(place_);
}

Reader Pool::reply(int delegate) {
  return {replies_.at(delegate).words(mailbox_of(delegate).reply)};
}

}  // namespace smmforge::offload
