// The making and freeing of task lists. A list is ours if its calls could be taken, and otherwise
// the host's from the start.
#include "runtime/dropin/cp2k/grid/call.hpp"
#include "runtime/dropin/cp2k/grid/preparation.hpp"

namespace smmforge::cp2k {
namespace {

bool input_chooses_back_end = false;

void require_own_lists() {
  if (!session().obstacle().empty()) refuse("{}", session().obstacle());
  if (!session().settings().allows(Subject::kGrids)) refuse("{}", offload::kLeftOut);
  require_grids();
  if (input_chooses_back_end) refuse("the input's &GRID section chooses a back end or validates");
}

void create_list(const FortranCall& call, const std::function<void()>& forward) {
  if (!knows_grids()) return forward();
  void*& handle = *call.pointer<void*>(TaskList::kArguments);
  try {
    if (handle == nullptr) {
      require_own_lists();
      handle = new TaskList;
    }
  } catch (const Failure&) {
    return forward();
  }
  TaskList* const list = TaskList::of(handle);
  if (list == nullptr) return forward();
  list->set_geometry(call);
  prepare_for(*list);
}

void note_configuration(const FortranCall& call) {
  constexpr int kAutomatic = 10;
  input_chooses_back_end = call.by_value<int>(0) != kAutomatic || call.by_value<uint8_t>(1) != 0;
}

void free_list(const FortranCall& call, const std::function<void()>& forward) {
  const std::unique_ptr<TaskList> list(TaskList::of(call.pointer(0)));
  if (!list) forward();
}

}  // namespace

void forward_hosts_list(const offload::Routine& routine, const std::function<void()>& forward) {
  // The grid code's own miniapp never starts a session.
  static const bool is_cp2k = !version_line().empty();
  if (!is_cp2k) return forward();
  const auto give_reason = []() -> std::unique_ptr<offload::Call> {
    require_own_lists();
    refuse("its task list was made before the ranks had agreed to start");
  };
  take_over(routine, give_reason, forward);
}

SMMFORGE_INTERCEPT(grid_create_task_list, create_list(call, forward))
SMMFORGE_INTERCEPT(grid_free_task_list, free_list(call, forward))
SMMFORGE_INTERCEPT(grid_library_set_config, note_configuration(call), forward())

}  // namespace smmforge::cp2k
