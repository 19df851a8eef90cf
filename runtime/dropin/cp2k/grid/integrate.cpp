// Takes over grid_integrate_task_list. CP2K adds up the ranks' forces and virials, so the first
// rank of a pool gets the pool's sums, and the others get zeros.
#include "runtime/dropin/cp2k/grid/call.hpp"
#include "runtime/dropin/cp2k/grid/preparation.hpp"
#include "runtime/offload/group.hpp"

namespace smmforge::cp2k {
namespace {

struct IntegrationOptions {
  bool is_tau;
  bool has_forces;
  bool has_virial;
  bool levels_are_kept;
};

class IntegrateCall final : public GridCall {
 public:
  enum Argument {
    kHandle,
    kIsTau,
    kAtoms,
    kCount,
    kSides,
    kDensity,
    kLevels,
    kBlocks,
    kForces,
    kVirial
  };

  IntegrateCall(TaskList& list, const FortranCall& call)
      : GridCall(list, std::span(call.pointer<HostBuffer*>(kLevels), call.by_value<int>(kCount))),
        call_(call),
        forces_(call.pointer<double>(kForces),
                call.pointer(kForces) != nullptr ? 3 * call.by_value<int>(kAtoms) : 0),
        virial_(call.pointer<double>(kVirial), call.pointer(kVirial) != nullptr ? 9 : 0) {}

  void write_request(offload::Outbox& request, const offload::Placement& placement,
                     ThreadPool& threads) override {
    begin_request(request, placement, threads);
    if (call_.by_value<int>(kAtoms) != std::ssize(list_.system().atoms))
      refuse("the atoms are not those of the task list");
    blocks(call_.pointer<HostBuffer>(kBlocks));
    const bool are_kept = potential_handover().is_pending();
    request.put(IntegrationOptions{call_.by_value<uint8_t>(kIsTau) != 0, !forces_.empty(),
                                   !virial_.empty(), are_kept});
    if (!forces_.empty()) put_values(request, blocks(call_.pointer<HostBuffer>(kDensity)), threads);
    for (size_t i = 0; i < levels_.size() && !are_kept; ++i)
      put_values(request, seat_ > 0 && is_replicated(i) ? std::span<double>() : level(i), threads);
  }

  void read_reply(offload::Reader reply, ThreadPool& /*threads*/) override {
    list_.confirm();
    blocks_ = read_shares(reply, seat_).front();
    if (forces_.empty() || seat_ > 0) return;
    const std::vector<std::span<const double>> sums = read_shares(reply, 0, 2);
    our_forces_ = sums[0];
    our_virial_ = sums[1];
  }

  offload::Difference compare_with_host() override {
    const offload::Ranks& ranks = offload::ranks_of(communicator());
    ArrayComparison comparison;
    comparison.add(blocks_, blocks(call_.pointer<HostBuffer>(kBlocks)), kGridTolerance);
    comparison.add_sums(ranks, our_forces_, forces_, kGridTolerance);
    comparison.add_sums(ranks, our_virial_, virial_, kGridTolerance);
    return comparison.result();
  }

  void commit(ThreadPool& threads) noexcept override {
    const auto overwrite = [&](std::span<const double> from, std::span<double> to) {
      copy_values(from, to.data(), threads);
      clear_values(to.subspan(from.size()), threads);
    };
    const HostBuffer& buffer = *call_.pointer<HostBuffer>(kBlocks);
    overwrite(blocks_, {buffer.values, buffer.bytes / sizeof(double)});
    overwrite(our_forces_, forces_);
    overwrite(our_virial_, virial_);
    potential_handover().finish();
    static int64_t integrations = 0;
    if (++integrations % 4 == 3) prepare_for_forces(list_);
  }

 private:
  const FortranCall& call_;
  std::span<double> forces_;
  std::span<double> virial_;
  std::span<const double> blocks_;
  std::span<const double> our_forces_;
  std::span<const double> our_virial_;
};

Buffer receive_potential(offload::Task& task, const PoolLevels& levels) {
  const ops::Queue queue = own_queue(task.context);
  Buffer grids = queue.scratch<double>(levels.points);
  for (size_t caller = 0; caller < task.requests.size(); ++caller) {
    for (const int number : levels.copy_of[caller]) {
      const std::span values = task.requests[caller].view_all<double>();
      const PoolLevels::Copy& copy = levels.copies[number];
      if (copy.caller != caller) continue;
      if (std::ssize(values) != copy.box.sides.product())
        refuse("the ranks' replicated levels differ");
      ops::Storage::upload(queue, grids.as<double>() + copy.first, values.data(),
                           values.size_bytes());
    }
  }
  return grids;
}

void compute_integration(offload::Task& task) {
  const ops::Queue queue = own_queue(task.context);
  const PoolList& pool = PoolList::read(task);
  IntegrationOptions options{};
  for (offload::Reader& request : task.requests) options = request.get<IntegrationOptions>();
  const Buffer density = options.has_forces ? pool.receive_blocks(task) : Buffer();
  const Buffer grids = options.levels_are_kept ? KeptLevels::take(task, pool.levels)
                                               : receive_potential(task, pool.levels);
  const int64_t forces = int64_t{3} * pool.list->atoms();
  const Buffer blocks = queue.scratch<double>(pool.list->length());
  const Buffer sums = queue.scratch<double>(forces + 9);
  pool.list->integrate(
      task.context, options.is_tau, grids.as<double>(),
      {blocks.as<double>(), density.as<double>(), options.has_forces ? sums.as<double>() : nullptr,
       options.has_virial ? sums.as<double>() + forces : nullptr},
      queue.stream);
  send_shares(task, blocks.as<double>(), pool.blocks);
  if (options.has_forces)
    send_shares(task, sums.as<double>(),
                std::array{Share{0, forces}, Share{forces, options.has_virial ? 9 : 0}});
}

}  // namespace

extern const offload::Routine kIntegrate{"grid_integrate_task_list", Subject::kGrids,
                                         compute_integration};

namespace {

void integrate_list(const FortranCall& call, const std::function<void()>& forward) {
  static void* const original = required_symbol("grid_integrate_task_list");
  Handover& handover = potential_handover();
  TaskList* const list = TaskList::of(call.pointer(IntegrateCall::kHandle));
  const HostLevels* const levels = LevelsScope::levels();
  if (list == nullptr || levels == nullptr || !handover.holds(levels->boxes.front().values.data()))
    handover.settle();
  if (list == nullptr) return forward_hosts_list(kIntegrate, forward);
  take_over(
      kIntegrate, [&] { return std::make_unique<IntegrateCall>(*list, call); },
      [&] {
        handover.settle();
        call.with(IntegrateCall::kHandle, list->hosts_list()).forward(original);
      });
}

void integrate_levels(const FortranCall& call, const std::function<void()>& forward) {
  constexpr int kLevels = 5;
  if (!TaskList::any_exists()) return forward();
  const LevelsScope scope(call.pointer(kLevels));
  forward();
}

}  // namespace

SMMFORGE_INTERCEPT(__grid_api_MOD_grid_integrate_task_list, integrate_levels(call, forward))
SMMFORGE_INTERCEPT(grid_integrate_task_list, integrate_list(call, forward))

}  // namespace smmforge::cp2k
