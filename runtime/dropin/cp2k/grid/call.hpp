// What the collocation and the integration of a task list share, on the ranks and in the leader.
//
// The leader joins the lists of its pool's ranks into one. So it launches each kernel once for all
// of them, and has one copy of a replicated level.
#pragma once

#include "runtime/dropin/cp2k/grid/pool_levels.hpp"
#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/grid/task_list.hpp"
#include "runtime/ops/gaussians/list.hpp"

namespace smmforge::cp2k {

// CP2K's C functions for task lists have no communicator. The Fortran procedures around them have
// the levels, which lead to one, and note them for as long as one of these lives.
class LevelsScope {
 public:
  explicit LevelsScope(const void* descriptor);
  LevelsScope(const LevelsScope&) = delete;
  ~LevelsScope();

  // It is null outside a scope, and if the levels cannot be read. Each rank then calls alone.
  static const HostLevels* levels();
};

class GridCall : public offload::Call {
 public:
  const offload::Communicator* communicator() const override;
  offload::Cost cost(const offload::Ranks& ranks, const offload::GpuModel& gpu) override;

 protected:
  GridCall(TaskList& list, std::span<HostBuffer* const> levels) : list_(list), levels_(levels) {}

  void begin_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads);
  std::span<double> level(size_t number) const;
  std::span<double> blocks(const HostBuffer* buffer) const;

  // Every rank has all of such a level.
  bool is_replicated(size_t level) const;

  TaskList& list_;
  const std::span<HostBuffer* const> levels_;
  int seat_ = 0;
};

// Forwards a call whose list is the host's own, and counts it with the reason for that.
void forward_hosts_list(const offload::Routine& routine, const std::function<void()>& forward);

struct PoolList {
  PoolList(const ops::Context& context, const std::vector<SentList>& sent,
           const std::vector<int64_t>& lengths);

  // Reads the start of each request, and returns the list that they share.
  static const PoolList& read(offload::Task& task);

  // Reads every caller's blocks into one array.
  Buffer receive_blocks(offload::Task& task) const;

  PoolLevels levels;
  std::vector<Share> blocks;  // of each caller
  std::optional<ops::GaussianList> list;
};

}  // namespace smmforge::cp2k
