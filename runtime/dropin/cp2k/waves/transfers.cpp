// Takes over density_rs2pw and potential_pw2rs, which go between the levels and the fine grid.
#include "runtime/dropin/cp2k/grid/pool_levels.hpp"
#include "runtime/dropin/cp2k/grid/task_list.hpp"
#include "runtime/dropin/cp2k/waves/call.hpp"
#include "runtime/dropin/cp2k/waves/input.hpp"

namespace smmforge::cp2k {
namespace {

struct TransferLevel {
  fields::Mesh mesh;
  fields::Box box;
  double volume_element;
};

class TransferCall : public WaveCall {
 protected:
  TransferCall(const void* environment, const void* levels, const void* field, double core_seconds)
      : WaveCall(field, core_seconds), levels_(levels) {
    constexpr int kByPlaneWaves = 1;
    using N = void*;
    static const HostFunction<void(const void*, N, N, N, N, int*, N, N, N, N, N, N, N,
                                   const void**)>
        get("__pw_env_types_MOD_pw_env_get");
    int fine = 0;
    const void* interpolation = nullptr;
    get(environment, {}, {}, {}, {}, &fine, {}, {}, {}, {}, {}, {}, {}, &interpolation);
    if (InputSection(interpolation).integer("KIND") != kByPlaneWaves)
      refuse("interpolation by splines is not covered");
    if (fine != 1 || levels_.grids.front().address != grid_.address)
      refuse("a field that is not on the first level is not covered");
    for (const PwGrid& level : levels_.grids) {
      level.require_all_coefficients();
      for (int c = 0; c < 3; ++c) {
        if (level.mesh.sides[c] > grid_.mesh.sides[c])
          refuse("a level that is finer than the first is not covered");
      }
    }
  }

  // The flag says that the levels are kept on the GPU, or asks for that.
  void write_levels(offload::Outbox& request, bool flag) const {
    std::vector<TransferLevel> all;
    all.reserve(levels_.boxes.size());
    for (size_t i = 0; i < levels_.boxes.size(); ++i)
      all.push_back({levels_.grids[i].mesh, levels_.boxes[i].box, levels_.grids[i].volume_element});
    request.put_all<TransferLevel>(all);
    request.put(flag);
  }

  const double* first_level() const { return levels_.boxes.front().values.data(); }

  const HostLevels levels_;
};

// What write_levels() has written on all callers.
struct SentLevels {
  explicit SentLevels(offload::Task& task) {
    for (offload::Reader& request : task.requests) {
      levels = request.get_all<TransferLevel>();
      std::ranges::transform(levels, std::back_inserter(boxes.emplace_back()), &TransferLevel::box);
      flag &= request.get<bool>();
    }
    pool = PoolLevels(boxes);
  }

  std::vector<TransferLevel> levels;
  std::vector<std::vector<fields::Box>> boxes;  // of each caller
  PoolLevels pool;
  bool flag = true;
};

class DensityCall final : public TransferCall {
 public:
  enum Argument { kEnvironment, kLevels, kDensity, kCoefficients };

  explicit DensityCall(const FortranCall& call)
      : TransferCall(call.pointer(kEnvironment), call.pointer(kLevels), call.pointer(kDensity),
                     150e-9) {
    keeps_outputs_ = true;
    add_real_output(call.pointer(kDensity));
    add_coefficients_output(call.pointer(kCoefficients));
    if (density_handover().is_pending() && !density_handover().holds(first_level()))
      refuse("other levels are on the GPU");
  }

  void commit(ThreadPool& threads) noexcept override {
    WaveCall::commit(threads);
    density_handover().finish();
  }

 private:
  void write_arguments(offload::Outbox& request, const offload::Placement& /*placement*/,
                       ThreadPool& threads) override {
    const bool are_kept = density_handover().is_pending();
    write_levels(request, are_kept);
    for (size_t i = 0; i < levels_.boxes.size() && !are_kept; ++i)
      put_values(request, levels_.boxes[i].values, threads);
  }
};

void compute_density_transfer(offload::Task& task) {
  WaveTask fine(task);
  const SentLevels sent(task);
  const Buffer kept = sent.flag ? KeptLevels::take(task, sent.pool) : Buffer();
  auto sum = ops::Waves::zeros(fine.queue(), fine.mesh());
  for (int i = 0; i < std::ssize(sent.levels); ++i) {
    auto level = ops::MeshField::zeros(fine.queue(), sent.levels[i].mesh);
    if (sent.flag) {
      for (const PoolLevels::Copy& copy : sent.pool.copies) {
        if (copy.level == i) level.add_box(copy.box, kept.as<double>() + copy.first);
      }
    } else {
      for (size_t caller = 0; caller < sent.boxes.size(); ++caller)
        fine.receive_box(task.requests[caller], sent.boxes[caller][i], level);
    }
    fine.add_up_pools(level.values(), level.points());
    sum.add(level.waves());
  }
  fine.send(sum.field(fine.mesh()));
  fine.send(sum);
}

struct PotentialTransfer {
  Descriptor<char> levels;
  const void* potential;
  const void* environment;
};

void transfer_potential(const PotentialTransfer& arguments, bool may_keep);

class PotentialCall final : public TransferCall {
 public:
  PotentialCall(const PotentialTransfer& arguments, bool may_keep)
      : TransferCall(arguments.environment, &arguments.levels, arguments.potential, 80e-9),
        arguments_(arguments),
        may_keep_(may_keep) {
    add_real_input(arguments.potential);
  }

  void commit(ThreadPool& threads) noexcept override {
    WaveCall::commit(threads);
    if (!outputs_.empty()) return;
    potential_handover().begin(first_level(),
                               [arguments = arguments_] { transfer_potential(arguments, false); });
  }

 private:
  void write_arguments(offload::Outbox& request, const offload::Placement& placement,
                       ThreadPool& /*threads*/) override {
    write_levels(request,
                 may_keep_ && potential_handover().is_worth_asking(Subject::kGrids, placement));
  }

  void read_results(offload::Reader reply) override {
    if (reply.get<bool>()) return;
    results_ = read_shares(reply, seat_ * levels_.boxes.size(), levels_.boxes.size());
    std::ranges::transform(levels_.boxes, std::back_inserter(outputs_), &HostBox::values);
  }

  const PotentialTransfer& arguments_;
  bool may_keep_;
};

void compute_potential_transfer(offload::Task& task) {
  WaveTask fine(task);
  const SentLevels sent(task);
  const ops::MeshField potential = fine.receive_real();
  const ops::Waves waves = potential.waves();
  Buffer values = fine.queue().scratch<double>(sent.pool.points);
  const auto cut_copies = [&](int number, const ops::MeshField& level) {
    for (const PoolLevels::Copy& copy : sent.pool.copies) {
      if (copy.level == number) level.cut_box(copy.box, values.as<double>() + copy.first);
    }
  };
  cut_copies(0, potential);
  for (int i = 1; i < std::ssize(sent.levels); ++i)
    cut_copies(i, waves.field(sent.levels[i].mesh,
                              sent.levels[i].volume_element / sent.levels[0].volume_element));
  KeptLevels::keep_or_send(task, sent.flag, sent.pool, std::move(values), true);
}

}  // namespace

extern const offload::Routine kDensityTransfer{"density_rs2pw", Subject::kWaves,
                                               compute_density_transfer};
extern const offload::Routine kPotentialTransfer{"potential_pw2rs", Subject::kWaves,
                                                 compute_potential_transfer};

namespace {

// Within integrate_v_rspace only the task list's integration reads the levels.
thread_local bool integration_follows = false;

void transfer_potential(const PotentialTransfer& arguments, bool may_keep) {
  static const HostFunction<void(const void*, const void*, const void*)> original(
      "__rs_pw_interface_MOD_potential_pw2rs");
  take_over(
      kPotentialTransfer, [&] { return std::make_unique<PotentialCall>(arguments, may_keep); },
      [&] { original(&arguments.levels, arguments.potential, arguments.environment); });
}

void on_potential(const FortranCall& call, const std::function<void()>& forward) {
  enum { kLevels, kPotential, kEnvironment };
  if (!knows_grids()) {
    const auto give_reason = [] { return require_grids(), nullptr; };
    return take_over(kPotentialTransfer, give_reason, forward);
  }
  const bool may_keep = std::exchange(integration_follows, false) && TaskList::any_exists();
  transfer_potential({call.pointer<Descriptor<char>>(kLevels)->copy(), call.pointer(kPotential),
                      call.pointer(kEnvironment)},
                     may_keep);
}

void on_density(const FortranCall& call, const std::function<void()>& forward) {
  take_over(
      kDensityTransfer, [&] { return std::make_unique<DensityCall>(call); },
      [&] {
        density_handover().settle();
        forward();
      });
}

}  // namespace

SMMFORGE_INTERCEPT(__rs_pw_interface_MOD_density_rs2pw, on_density(call, forward))
SMMFORGE_INTERCEPT(__rs_pw_interface_MOD_potential_pw2rs, on_potential(call, forward))
SMMFORGE_INTERCEPT(__qs_integrate_potential_product_MOD_integrate_v_rspace,
                   integration_follows = true, forward(), integration_follows = false)

}  // namespace smmforge::cp2k
