// The one process of a pool that drives its GPU. It computes its own calls on the host's thread,
// and keeps a thread for each other rank, which serves the calls that the leader has no part in.
#pragma once

#include <thread>

#include "runtime/backends/device.hpp"
#include "runtime/offload/mailbox.hpp"
#include "runtime/offload/preparations.hpp"
#include "runtime/offload/routine.hpp"

namespace smmforge::offload {

class Leader {
 public:
  // Opens the device. The first of `members` is this rank. With `shares_gpu` the host uses the GPU
  // too, so spare memory goes back to the driver after every call.
  Leader(const Settings& settings, int ordinal, bool shares_gpu,
         std::span<const Routine* const> routines, const std::vector<Mailbox*>& members);
  ~Leader();

  // Lets the preparations run, unless this is the CPU back end, which needs none.
  void open(Preparations& preparations) const;

  std::string device_name() const;

  // Computes an order of this rank's own, and returns the reply.
  Reader compute(const Order& order, const Outbox& request, const Ranks& leaders, const Host& host);

  // Stops serving, and prints the statistics if they were asked for.
  void close();

 private:
  struct Member {
    Mailbox* mailbox;
    OutboxView request;
    Outbox reply;
    KeptData kept;
  };

  void serve(Member& delegate);
  void compute_for(Member& delegate, const Order& order, const Outbox* own_request,
                   const Ranks& leaders, const Host* host);
  void allow_pinning(Segment* segment) const;
  void release_memory(bool failed) const;

  const std::unique_ptr<Device> device_;
  const ops::Context context_;
  const bool shares_gpu_;
  const size_t total_memory_;
  const std::span<const Routine* const> routines_;
  ThreadPool threads_;
  std::vector<Member> members_;
  std::atomic<bool> closing_ = false;
  std::vector<std::thread> servers_;
};

// Has the leader compute the order in `own`, and meanwhile carries its messages to the other
// `leaders`. It fails with the leader's reason.
void await_leader(Mailbox& own, const Ranks& leaders, const std::function<void()>& meanwhile);

}  // namespace smmforge::offload
