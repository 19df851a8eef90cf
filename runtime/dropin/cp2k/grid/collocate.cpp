// Takes over grid_collocate_task_list. CP2K adds up the ranks' copies of a replicated level, so the
// first rank of a pool gets the pool's sum, and the others get zeros.
#include "runtime/dropin/cp2k/grid/call.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/offload/group.hpp"

namespace smmforge::cp2k {
namespace {

struct Collocation {
  TaskList& list;
  int function;
  std::vector<std::array<int, 3>> sides;
  const HostBuffer* density;
  std::vector<HostBuffer*> levels;
};

struct CollocationOptions {
  bool is_tau;
  bool asks_to_keep;
};

constexpr int kDensityFunction = 100;
constexpr int kTauFunction = 200;

void collocate(const Collocation& arguments, bool may_keep);

// These are the levels of the Fortran procedure that is running.
thread_local std::optional<Descriptor<char>> collocated_levels;

class CollocateCall final : public GridCall {
 public:
  CollocateCall(const Collocation& arguments, bool may_keep)
      : GridCall(arguments.list, arguments.levels), arguments_(arguments), may_keep_(may_keep) {}

  void read_arguments(const PreloadSettings& /*settings*/) override {
    if (arguments_.function != kDensityFunction && arguments_.function != kTauFunction)
      refuse("functions other than the density and tau are not covered");
  }

  // In CP2K, density_rs2pw always follows.
  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) override {
    begin_request(request, placement, threads);
    for (size_t i = 0; i < levels_.size(); ++i) level(i);
    const bool asks = may_keep_ && LevelsScope::levels() != nullptr &&
                      density_handover().is_worth_asking(Subject::kWaves, placement);
    request.put(CollocationOptions{arguments_.function == kTauFunction, asks});
    put_values(request, blocks(arguments_.density), threads);
  }

  void read_reply(offload::Reader reply, ThreadPool& /*threads*/) override {
    list_.confirm();
    if (!reply.get<bool>()) results_ = read_shares(reply, seat_ * levels_.size(), levels_.size());
  }

  offload::Difference compare_with_host() override {
    const offload::Ranks& ranks = offload::ranks_of(communicator());
    ArrayComparison comparison;
    for (size_t i = 0; i < levels_.size(); ++i) {
      is_replicated(i) ? comparison.add_sums(ranks, results_[i], level(i), kGridTolerance)
                       : comparison.add(results_[i], level(i), kGridTolerance);
    }
    return comparison.result();
  }

  void commit(ThreadPool& threads) noexcept override {
    for (size_t i = 0; i < results_.size(); ++i)
      results_[i].empty() ? clear_values(level(i), threads)
                          : copy_values(results_[i], level(i).data(), threads);
    if (!results_.empty()) return;
    density_handover().begin(levels_.front()->values,
                             [arguments = arguments_, levels = collocated_levels] {
                               const LevelsScope scope(&*levels);
                               collocate(arguments, false);
                             });
  }

 private:
  const Collocation& arguments_;
  bool may_keep_;
  std::vector<std::span<const double>> results_;  // There are none if the levels are kept.
};

void compute_collocation(offload::Task& task) {
  const ops::Queue queue = own_queue(task.context);
  const PoolList& pool = PoolList::read(task);
  CollocationOptions options{.asks_to_keep = true};
  for (offload::Reader& request : task.requests) {
    const auto own = request.get<CollocationOptions>();
    options = {own.is_tau, options.asks_to_keep && own.asks_to_keep};
  }
  const Buffer density = pool.receive_blocks(task);
  Buffer grids = queue.scratch<double>(pool.levels.points);
  pool.list->collocate(task.context, options.is_tau, density.as<double>(), grids.as<double>(),
                       queue.stream);
  KeptLevels::keep_or_send(task, options.asks_to_keep, pool.levels, std::move(grids), false);
}

}  // namespace

extern const offload::Routine kCollocate{"grid_collocate_task_list", Subject::kGrids,
                                         compute_collocation};

namespace {

void collocate(const Collocation& arguments, bool may_keep) {
  using Original = void(void*, int, int, const void*, const HostBuffer*, HostBuffer* const*);
  static const HostFunction<Original> original("grid_collocate_task_list");
  const auto describe = [&] { return std::make_unique<CollocateCall>(arguments, may_keep); };
  take_over(kCollocate, describe, [&] {
    original(arguments.list.hosts_list(), arguments.function,
             static_cast<int>(arguments.levels.size()), arguments.sides.data(), arguments.density,
             arguments.levels.data());
  });
}

void collocate_list(const FortranCall& call, const std::function<void()>& forward) {
  enum { kHandle, kFunction, kCount, kSides, kDensity, kLevels };
  TaskList* const list = TaskList::of(call.pointer(kHandle));
  if (list == nullptr) return forward_hosts_list(kCollocate, forward);
  const auto* const sides = call.pointer<std::array<int, 3>>(kSides);
  auto* const* const levels = call.pointer<HostBuffer*>(kLevels);
  const int count = call.by_value<int>(kCount);
  collocate({*list,
             call.by_value<int>(kFunction),
             {sides, sides + count},
             call.pointer<HostBuffer>(kDensity),
             {levels, levels + count}},
            true);
}

void collocate_levels(const FortranCall& call, const std::function<void()>& forward) {
  constexpr int kLevels = 3;
  if (!TaskList::any_exists()) return forward();
  const LevelsScope scope(call.pointer(kLevels));
  collocated_levels = call.pointer<Descriptor<char>>(kLevels)->copy();
  forward();
}

}  // namespace

SMMFORGE_INTERCEPT(__grid_api_MOD_grid_collocate_task_list, collocate_levels(call, forward))

SMMFORGE_INTERCEPT(grid_collocate_task_list, collocate_list(call, forward))

}  // namespace smmforge::cp2k
