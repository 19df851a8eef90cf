// The levels of a pool's ranks, side by side in one array on the GPU.
//
// Between the grid kernels and the transforms the levels need not reach the host. The leader then
// keeps them, and the ranks hold a Handover, which can still give the host its copy.
#pragma once

#include "generator/fields/family.hpp"
#include "runtime/dropin/cp2k/grid/shares.hpp"

namespace smmforge::cp2k {

// Ranks that have the same box of a level, as they do if it is replicated, share one copy.
struct PoolLevels {
  struct Copy {
    int level;
    fields::Box box;
    int64_t first;
    size_t caller;  // the first that has it
  };

  PoolLevels() = default;
  // The boxes are those of each caller in turn.
  explicit PoolLevels(const std::vector<std::vector<fields::Box>>& boxes);

  // Sends each caller its levels. Unless `to_all`, only the first gets a shared copy.
  void send(offload::Task& task, const double* values, bool to_all) const;

  std::vector<Copy> copies;
  std::vector<std::vector<int>> copy_of;  // [caller][level]
  int64_t points = 0;
};

// The leader has one of these for each delegate.
struct KeptLevels {
  // Keeps the levels if all callers of all pools have asked for that.
  // Otherwise it sends them as PoolLevels::send() does. The reply says which it was.
  static void keep_or_send(offload::Task& task, bool was_asked, const PoolLevels& levels,
                           Buffer values, bool to_all);

  // Fails if other levels were kept.
  static Buffer take(offload::Task& task, const PoolLevels& levels);

  Buffer values;
  int64_t points = -1;
};

// One direction of the way between the grid kernels and the transforms, as a rank sees it.
class Handover {
 public:
  // Whether a call should ask for its levels to be kept. `next` is the subject that would use them.
  bool is_worth_asking(Subject next, const offload::Placement& placement) const;

  // The host's copy of these levels is stale. `redo` repeats the call without keeping them.
  void begin(const double* first_level, std::function<void()> redo);

  bool holds(const double* first_level) const { return redo_ && first_level_ == first_level; }
  bool is_pending() const { return static_cast<bool>(redo_); }

  // The call that uses the levels has been taken.
  void finish();

  // That call is about to be forwarded, or reads the host's copy. This brings that up to date, and
  // is collective if it is stale.
  void settle();

 private:
  const double* first_level_ = nullptr;
  std::function<void()> redo_;
  bool last_was_taken_ = true;
};

Handover& density_handover();
Handover& potential_handover();

}  // namespace smmforge::cp2k
