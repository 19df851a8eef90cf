#include "runtime/offload/leader.hpp"

#include "generator/core/error.hpp"
#include "runtime/ops/memo.hpp"

namespace smmforge::offload {

// The leaders of a call, as a serving thread sees them. That thread may not call the host's MPI,
// and its process is not in the communicator, so each message goes through the delegate.
class Relay final : public Ranks {
 public:
  Relay(Mailbox& delegate, Outbox& outbox, const std::atomic<bool>& closing)
      : Ranks(delegate.order.pool, delegate.order.pools),
        delegate_(delegate),
        outbox_(outbox),
        closing_(closing) {}

  // This is the delegate's side. The other leaders would wait for ever if it threw.
  static void carry(const Mailbox& own, OutboxView& view, const Ranks& leaders) noexcept {
    const Answer& asked = own.answer;
    const std::span out(view.words(own.relayed), asked.words_out);
    if (asked.kind == Answer::kAddUp) return leaders.add_up(out);
    leaders.send_and_receive(out, asked.to, {out.data() + out.size(), asked.words_in}, asked.from);
  }

 private:
  void add_up(std::span<double> values) const override {
    if (size() == 1) return;
    std::copy_n(ask({Answer::kAddUp, values.size()}, values), values.size(), values.data());
  }

  void send_and_receive(std::span<const double> out, int to, std::span<double> in,
                        int from) const override {
    const double* words = ask({Answer::kSendAndReceive, out.size(), in.size(), to, from}, out);
    std::copy_n(words + out.size(), in.size(), in.data());
  }

  const double* ask(const Answer& what, std::span<const double> out) const {
    outbox_.clear();
    double* const words = outbox_.append(what.words_out + what.words_in);
    std::ranges::copy(out, words);
    const uint32_t seen = delegate_.ordered.count();
    if (!closing_) {
      delegate_.answer = what;
      delegate_.answered.raise();
      delegate_.ordered.await_change(seen);
    }
    if (closing_) fail(Code::kStopped, "the leader is ending");
    return words;
  }

  Mailbox& delegate_;
  Outbox& outbox_;
  const std::atomic<bool>& closing_;
};

void await_leader(Mailbox& own, const Ranks& leaders, const std::function<void()>& meanwhile) {
  for (OutboxView relayed;; Relay::carry(own, relayed, leaders)) {
    const uint32_t seen = own.answered.count();
    own.ordered.raise();
    own.answered.await_change(seen, meanwhile);
    if (own.answer.kind == Answer::kDone) return;
    if (own.answer.kind == Answer::kFailed) fail(Code::kUnavailable, "{}", own.reason.get());
  }
}

Leader::Leader(const Settings& settings, int ordinal, bool shares_gpu,
               std::span<const Routine* const> routines, const std::vector<Mailbox*>& members)
    : device_(open_device(settings, ordinal)),
      context_(settings),
      shares_gpu_(shares_gpu),
      total_memory_(device_->memory().total),
      routines_(routines),
      threads_(settings.threads) {
  members_.reserve(members.size());
  for (Mailbox* mailbox : members) {
    members_.push_back({mailbox, {}, Outbox(mailbox->reply, members.size() > 1), {}});
  }
  try {
    for (Member& member : std::span(members_).subspan(1))
      servers_.emplace_back(&Leader::serve, this, std::ref(member));
  } catch (const std::system_error&) {
    close();
    throw;
  }
}

Leader::~Leader() { close(); }

void Leader::open(Preparations& preparations) const {
  if (context_.on_gpu()) preparations.open(*device_, context_);
}

void Leader::close() {
  if (closing_.exchange(true)) return;
  for (size_t i = 0; i < servers_.size(); ++i) {
    members_[i + 1].mailbox->ordered.raise();
    servers_[i].join();
  }
  context_.report();
}

std::string Leader::device_name() const {
  return context_.on_gpu() ? device_->info().name : "the CPU back end";
}

Reader Leader::compute(const Order& order, const Outbox& request, const Ranks& leaders,
                       const Host& host) {
  compute_for(members_.front(), order, &request, leaders, &host);
  return {members_.front().reply.words()};
}

void Leader::serve(Member& delegate) {
  spread_over_usable_cores();
  Mailbox& mailbox = *delegate.mailbox;
  Outbox relayed(mailbox.relayed, true);
  for (uint32_t seen = 0;;) {
    mailbox.ordered.await_change(seen);
    if (closing_) return;
    try {
      compute_for(delegate, mailbox.order, nullptr, Relay(mailbox, relayed, closing_), nullptr);
      mailbox.answer = {Answer::kDone};
    } catch (const std::exception& error) {
      mailbox.reason.set(error.what());
      mailbox.answer = {Answer::kFailed};
    }
    seen = mailbox.ordered.count();
    if (closing_) return;
    mailbox.answered.raise();
  }
}

void Leader::compute_for(Member& delegate, const Order& order, const Outbox* own_request,
                         const Ranks& leaders, const Host* host) {
  leaders.together([&] {
    device_->bind();
    delegate.reply.clear();
    delegate.reply.append(0);
    allow_pinning(delegate.reply.segment());
    Task task{context_, leaders, threads_, {}, delegate.reply, delegate.kept, host};
    for (const int caller : std::span(order.caller.data(), order.callers)) {
      Member& member = members_.at(caller);
      task.requests.push_back(
          {caller == 0 ? own_request->words() : member.request.words(member.mailbox->request)});
      allow_pinning(caller == 0 ? own_request->segment() : member.request.segment());
    }
    try {
      routines_[order.routine]->compute(task);
      // The GPU may still be reading the requests, which their ranks will soon write again.
      context_.backend->synchronize(context_.backend->own_stream(nullptr));
    } catch (...) {
      release_memory(true);
      throw;
    }
    if (shares_gpu_) release_memory(false);
  });
}

void Leader::allow_pinning(Segment* segment) const {
  if (segment == nullptr || segment->attachment) return;
  segment->attachment =
      context_.backend->make_pinnable(segment->as<void>(), segment->bytes(), nullptr);
}

// Mapping memory anew and planning again would add milliseconds to every call. So for as long as
// half of the GPU is free, the context keeps its plans, and the scratch memory of a usual call.
void Leader::release_memory(bool failed) const {
  constexpr size_t kKeptShare = 32;
  context_.backend->release_spare_memory(total_memory_ / kKeptShare, nullptr);
  if (!failed && device_->memory().free >= total_memory_ / 2) return;
  context_.memo->forget_all();
  context_.backend->release_spare_memory(0, nullptr);
}

}  // namespace smmforge::offload
