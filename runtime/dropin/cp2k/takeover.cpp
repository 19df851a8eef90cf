#include "runtime/dropin/cp2k/takeover.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host.hpp"

namespace smmforge::cp2k {
namespace {

// The host's nominal rates: of its arithmetic, of listing products of two blocks, and of the copies
// that it makes of its own.
constexpr double kHostFlopsASecond = 2e10;
constexpr double kHostProductsASecond = 4e7;
constexpr double kHostBytesASecond = 5e9;
// A crossing's estimate leaves out the reading and rebuilding of the host's matrices.
constexpr double kLeastGain = 2;
// In less time, the host is done before the GPU has started.
constexpr double kSecondsWorthWaiting = 5;

// While the host repeats a call for SMMFORGE_VERIFY, the calls that it makes are its own too.
bool host_is_repeating = false;

double side_of(const std::vector<int>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 0.0);
}

double share_of_blocks(const HostMatrix& matrix) {
  const Shape& shape = matrix.shape();
  const double all = static_cast<double>(shape.row_sizes.size()) * shape.col_sizes.size();
  return matrix.block_count() * (shape.symmetry == Symmetry::kGeneral ? 1 : 2) / std::max(all, 1.0);
}

class Takeover {
 public:
  Takeover(Routine routine, Job job) : routine_(routine), job_(std::move(job)) {}

  // Returns why the call is not ours, or nothing. The host may have done it even so.
  std::optional<std::string> run(const std::function<void()>& forward) {
    outputs_ = views_of(job_.outputs);
    const Communicator all(outputs_.front()->communicator());
    const auto started = std::chrono::steady_clock::now();
    const char* objection = nullptr;
    int pools = 1;
    all.together([&] {
      inputs_ = views_of(job_.inputs);
      objection = weigh(all);
      if (objection != nullptr) return;
      const Timer timer(std::string("smmforge_") + kRoutineNames[static_cast<int>(routine_)]);
      const LentTeam threads(openmp_threads(), on_openmp_team);
      Team& team = Team::of(all);
      pools = team.pools();
      work(all, team, forward);
    });
    if (objection != nullptr) return objection;
    if (job_.finish) job_.finish(results_.scalars, all.size());
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
    Ledger::get().note_taken(routine_, spent.count() - host_seconds_, pools, difference_);
    return std::nullopt;
  }

  bool host_has_done_it() const { return host_has_done_it_; }

 private:
  HostMatrices views_of(const std::vector<void*>& addresses) {
    HostMatrices views;
    for (void* address : addresses) {
      std::unique_ptr<HostMatrix>& view = views_[address];
      if (!view)
        view = routine_ == Routine::kDbmMultiply ? dbm_matrix(address) : dbcsr_matrix(address);
      views.push_back(view.get());
    }
    return views;
  }

  // Why the call would not pay, or null. The answer is the same on all ranks.
  const char* weigh(const Communicator& all) const {
    const bool starting = engine_.is_starting();
    if (!starting) engine_.require_device();
    for (const auto& [address, view] : views_) {
      const Communicator its(view->communicator());
      if (its.size() != all.size() || its.rank() != all.rank())
        refuse("the matrices' ranks differ");
    }
    const HostMatrix& a = *inputs_.front();
    const HostMatrix& b = *inputs_[std::min<size_t>(1, inputs_.size() - 1)];
    std::array<double, 4> totals{share_of_blocks(a), share_of_blocks(b),
                                 starting && !engine_.must_be_waited_for() ? 1.0 : 0.0,
                                 engine_.settings().take == Take::kAll ? 1.0 : 0.0};
    all.sum(totals);
    const auto [a_share, b_share, starters, takers] = totals;
    if (takers > 0) return nullptr;
    const std::array sides{&a.shape().row_sizes, &a.shape().col_sizes,
                           job_.second_is_transposed ? &b.shape().row_sizes : &b.shape().col_sizes};
    const auto [m, k, n] = std::array{side_of(*sides[0]), side_of(*sides[1]), side_of(*sides[2])};
    double products = job_.products * a_share * b_share;
    const double flops = products * 2 * m * n * k;
    for (const std::vector<int>* sizes : sides) products *= static_cast<double>(sizes->size());
    const double c_share = std::min(1.0, a_share * b_share * static_cast<double>(sides[1]->size()));
    const double bytes = sizeof(double) * (m * k * a_share + k * n * b_share + m * n * c_share);
    const double host_seconds =
        flops / kHostFlopsASecond + products / kHostProductsASecond + bytes / kHostBytesASecond;
    // The first rank's device speaks for all.
    std::array ours{all.rank() == 0
                        ? engine_.seconds_for(ops::product::crossing_effort(flops, products, bytes))
                        : 0};
    all.sum(ours);
    if (host_seconds < kLeastGain * ours[0]) return "too small to gain";
    return starters > 0 && host_seconds < kSecondsWorthWaiting ? "the GPU was still starting"
                                                               : nullptr;
  }

  void work(const Communicator& all, Team& team, const std::function<void()>& forward) {
    const bool verifies = engine_.settings().verify;
    // A matrix that is given twice goes up once.
    HostMatrices distinct;
    for (const HostMatrix* input : inputs_) {
      if (std::ranges::count(distinct, input) == 0) distinct.push_back(input);
    }
    team.lead(all, distinct, [&](std::vector<Matrix> uploaded) {
      std::vector<Matrix> operands;
      for (const HostMatrix* input : inputs_) {
        operands.push_back(uploaded[std::ranges::find(distinct, input) - distinct.begin()]);
      }
      uploaded.clear();
      {
        const Timer timer("smmforge_compute");
        results_ = job_.compute(team.algebra(), operands, outputs_);
      }
      if (!verifies) team.post(results_.matrices, outputs_);
    });
    if (verifies) compare_with_host(all, team, forward);
    if (all.rank() != 0) results_.scalars = {};
    all.sum(results_.scalars);
    team.collect(all, outputs_);
  }

  // Our results wait on the device while the host writes its own, and then replace them.
  void compare_with_host(const Communicator& all, Team& team,
                         const std::function<void()>& forward) {
    all.checkpoint();
    const auto started = std::chrono::steady_clock::now();
    host_is_repeating = true;
    forward();
    host_is_repeating = false;
    host_has_done_it_ = true;
    host_seconds_ =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    views_.clear();
    outputs_ = views_of(job_.outputs);
    team.lead(all, outputs_, [&](const std::vector<Matrix>& theirs) {
      difference_ = 0;
      for (size_t i = 0; i < theirs.size(); ++i) {
        const Matrix apart = team.algebra().sum({{1, results_.matrices[i]}, {-1, theirs[i]}}, {});
        const double largest = team.algebra().norm(apart, ops::Norm::kLargestElement);
        if (largest > difference_ || std::isnan(largest)) difference_ = largest;
      }
      team.post(results_.matrices, outputs_);
    });
  }

  Engine& engine_ = Engine::get();
  Routine routine_;
  Job job_;
  std::map<void*, std::unique_ptr<HostMatrix>> views_;
  HostMatrices inputs_;
  HostMatrices outputs_;
  Results results_;
  std::optional<double> difference_;
  double host_seconds_ = 0;
  bool host_has_done_it_ = false;
};

// Empty if calls can be taken at all.
const std::string& standing_obstacle() {
  static const auto& obstacle = *new std::string([]() -> std::string {
    int rank = 0;
    int ranks = 1;
    std::string found;
    try {
      rank = PreloadSettings::from_environment().rank.value_or(0);
      const Communicator world(Communicator::world());
      rank = world.rank();
      ranks = world.size();
      if (Engine::get().settings().take == Take::kNone) found = "SMMFORGE_TAKE is none";
      static const pid_t process = getpid();
      std::atexit([] {
        if (process == getpid()) Engine::get().stop();
      });
    } catch (const std::exception& error) {
      found = error.what();
    }
    Ledger::get().open(rank, ranks);
    return found;
  }());
  return obstacle;
}

}  // namespace

void take_over(Routine routine, const std::function<Job()>& describe,
               const std::function<void()>& forward) noexcept {
  if (host_is_repeating) return forward();
  std::optional<std::string> reason = standing_obstacle();
  bool done = false;
  if (reason->empty()) {
    std::optional<Takeover> takeover;
    try {
      if (in_openmp_team()) refuse("called from several threads");
      const bool is_solver = routine != Routine::kMultiply && routine != Routine::kDbmMultiply;
      if (is_solver && !release().solvers) refuse("this release's solvers have not been tried");
      reason = takeover.emplace(routine, describe()).run(forward);
    } catch (const std::exception& error) {
      reason = error.what();
    }
    done = takeover && takeover->host_has_done_it();
  }
  if (!reason) return;
  Ledger::get().note_forwarded(routine, *reason);
  if (!done) forward();
}

void start_up() noexcept { standing_obstacle(); }

ops::Filter host_filter(double threshold) {
  return {.threshold = std::max(threshold, 0.0),
          .in_floats = true,
          .loose = Engine::get().settings().loose_filter};
}

}  // namespace smmforge::cp2k
