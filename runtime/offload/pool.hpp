// This rank's place in its pool: the ranks of a node that use the same GPU. The first of them is
// the leader, which alone drives that GPU, whichever communicators the calls are made on.
//
// Starting a GPU takes a second or so. A thread does that and finds the pool, through shared
// memory, while the host goes on. Only the host's main thread calls the functions here.
#pragma once

#include <chrono>
#include <future>

#include "runtime/offload/leader.hpp"

namespace smmforge::offload {

// A rank of the same node, which may be this one.
struct Neighbour {
  int rank;  // in the job
  std::shared_ptr<Segment> mailbox;
};

class Pool {
 public:
  // Starts to look for this rank's GPU. It does not fail if there is none.
  Pool(const Host& host, int rank_in_node);
  ~Pool();

  const std::shared_ptr<Segment>& mailbox() const { return segment_; }
  // Empty unless the system has refused this rank any shared memory.
  const std::string& why_not_shared() const { return why_not_shared_; }

  // Forms the pools, of at most `most` ranks each. All neighbours must give the same list.
  void form(std::vector<Neighbour> neighbours, int most);

  // Whether a call would do better to go on without the GPU than to wait for its start.
  bool is_starting() const;

  // Only a rank that leads a GPU runs the job.
  void prepare(Preparations::Need need, Preparations::Job job) {
    preparations_.add(need, std::move(job));
  }
  // As is_starting(), for the preparations that follow the start.
  bool is_preparing() const { return preparations_.delay_calls() && may_go_without_gpu(); }

  // Waits for the start, and fails if the pool has no usable GPU. The functions below need it.
  void await_start() const { start_.get(); }

  int leader_rank() const { return members_.front().rank; }
  int place() const { return place_; }  // The leader's is 0.
  std::string device_name() const { return std::string(mailbox_of(0).gpu_name.get()); }
  std::string cuda_versions() const { return std::string(mailbox_of(0).cuda_versions.get()); }
  GpuModel gpu_model();
  Outbox& request() { return *request_; }

  // As the delegate of a call: has the leader compute it, and wakes the other callers.
  Reader compute(const Order& order, const Ranks& leaders, const std::function<void()>& meanwhile);

  // For the other callers.
  const Signal& finished(int delegate) const { return mailbox_of(delegate).finished; }
  Reader reply(int delegate);

  // Ends the threads. No call may follow.
  void close();

 private:
  struct Roster {
    std::vector<Neighbour> neighbours;
    int most;
  };

  Mailbox& mailbox_of(int place) const { return *members_.at(place).mailbox->as<Mailbox>(); }
  Mailbox& own() const { return *segment_->as<Mailbox>(); }
  void start(int rank_in_node, std::future<Roster> roster);
  void identify_gpu(int rank_in_node);
  void find_members(const Roster& roster);
  void lead();
  bool may_go_without_gpu() const;
  void await(const Signal& signal) const;

  const Host& host_;
  const std::optional<int> hosts_gpu_;
  const std::span<const Routine* const> routines_;
  const std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
  Settings settings_;
  std::string why_not_shared_;
  std::shared_ptr<Segment> segment_;
  int ordinal_ = 0;
  std::vector<Neighbour> members_;
  int place_ = 0;
  std::optional<Outbox> request_;
  std::vector<OutboxView> replies_;  // one for each delegate
  std::unique_ptr<Leader> leader_;
  Preparations preparations_;
  DeviceInfo gpu_;
  std::optional<Catalogue> catalogue_;
  std::atomic<bool> closing_ = false;
  std::optional<std::promise<Roster>> roster_{std::in_place};
  std::shared_future<void> start_;
};

}  // namespace smmforge::offload
