// What a drop-in supplies to have its host's routines run on a GPU.
//
// A routine has two halves. A `Call` lives on each calling rank, and turns the host's arguments
// into a request and the reply into the host's results. `Routine::compute` runs in the leader of
// each pool. That may be another process, so it sees nothing but the requests.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <typeindex>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "runtime/offload/outbox.hpp"
#include "runtime/offload/policy.hpp"
#include "runtime/offload/ranks.hpp"
#include "runtime/ops/context.hpp"

namespace smmforge::offload {

class Host;

// What routines keep in the leader between the calls of one rank, such as data on the GPU.
class KeptData {
 public:
  // The first use of a type makes an empty one.
  template <class T>
  T& get() {
    std::shared_ptr<void>& held = objects_[typeid(T)];
    if (!held) held = std::make_shared<T>();
    return *static_cast<T*>(held.get());
  }

 private:
  std::map<std::type_index, std::shared_ptr<void>> objects_;
};

// One pool's part of a call, as its leader sees it.
struct Task {
  const ops::Context& context;
  const Ranks& leaders;          // of the pools that share the call, in the order of Placement
  ThreadPool& threads;           // for copies on the host
  std::vector<Reader> requests;  // one for each calling rank of this pool
  Outbox& reply;                 // which all of those ranks read
  KeptData& kept;                // of the delegate
  const Host* host;              // null unless this is the host's own thread
};

struct Routine {
  const char* name;  // as the summary and the report give it
  Subject subject;
  // If it is null, the ranks do the whole call themselves, and there is no request or reply.
  void (*compute)(Task& task);
};

// Where a request goes.
struct Placement {
  int pools;
  std::span<const int> pool_of_rank;
  bool stays_in_process;  // If so, the request may hold pointers in place of copies.
};

// The GPU that an estimate is for.
struct GpuModel {
  DeviceInfo info;
  const Catalogue* catalogue;  // null while the GPU is starting
  int ranks = 1;               // that share it, whether or not they make this call
  bool is_hosts_too = false;   // The host has its own code for it.
};

// How far our results are from the host's on one rank.
struct Difference {
  double largest;
  double allowed;
};

// Any function but commit() may throw on any rank. The call is then forwarded on all of them.
class Call {
 public:
  virtual ~Call() = default;

  // The ranks that make the call together, or null for a routine that is local to its rank.
  virtual const Communicator* communicator() const { return nullptr; }

  // Refuses a call that is not covered. It does so on all ranks alike, and sends no message.
  virtual void read_arguments(const PreloadSettings& /*settings*/) {}

  // Collective. Apart from the GPU's seconds, the answer must be the same on all ranks.
  virtual Cost cost(const Ranks& ranks, const GpuModel& gpu) = 0;
  virtual void write_request(Outbox& /*request*/, const Placement& /*placement*/,
                             ThreadPool& /*threads*/) {}

  // The reply stays where it is until the call ends. The host's objects must not change yet.
  virtual void read_reply(Reader /*reply*/, ThreadPool& /*threads*/) {}

  // Under SMMFORGE_VERIFY this comes after the host has done the call too.
  virtual Difference compare_with_host() = 0;

  // Gives the host our results.
  virtual void commit(ThreadPool& threads) noexcept = 0;
};

// The program whose routines are taken over. Only its main thread calls these functions.
class Host {
 public:
  virtual ~Host() = default;

  virtual std::string name() const = 0;  // with its version
  // The list is the same on all ranks, and lasts.
  virtual std::span<const Routine* const> routines() const = 0;

  virtual int threads() const { return 1; }
  virtual void on_all_threads(const LentThreads::Member& member) const { member(0, 1); }
  // The cores that it binds its threads to, if it does.
  virtual std::vector<int> cores() const { return {}; }
  // The GPU that this rank of the host uses itself.
  virtual std::optional<int> gpu() const { return std::nullopt; }

  virtual int start_timer(std::string_view /*name*/) const { return 0; }
  virtual void stop_timer(int /*timer*/) const {}
};

// Adds the time until its end to a row of the host's timing report. With no host it does nothing.
class HostTimer {
 public:
  HostTimer(const Host* host, std::string_view name)
      : host_(host), timer_(host != nullptr ? host->start_timer(name) : 0) {}
  HostTimer(const HostTimer&) = delete;
  ~HostTimer() {
    if (host_ != nullptr) host_->stop_timer(timer_);
  }

 private:
  const Host* host_;
  int timer_;
};

}  // namespace smmforge::offload
