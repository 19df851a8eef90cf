#include "tuning/bench/bench.hpp"

#include "generator/core/error.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "tuning/timing/operands.hpp"

namespace smmforge {
namespace {

std::optional<double> run_and_compare(Runner& runner, const Workload& workload,
                                      const Operands& operands) {
  if (!runner.run(workload, operands.at(0))) return std::nullopt;
  return workload.error(operands.read_outputs());
}

std::vector<std::unique_ptr<Peer>> open_peers(const std::vector<std::string>& files, bool on_gpu) {
  std::vector<std::unique_ptr<Peer>> peers;
  peers.reserve(files.size());
  for (const std::string& file : files) peers.push_back(std::make_unique<Peer>(file, on_gpu));
  return peers;
}

}  // namespace

std::optional<double> checked_error(Runner& runner, const Workload& workload) {
  return run_and_compare(runner, workload, Operands(runner, workload));
}

double checked_seconds(const Workload& workload, Operands& operands, Stream stream,
                       const std::function<void(Pointers)>& call, int calls) {
  operands.reset_outputs();
  call(operands.at(0));
  if (!(workload.error(operands.read_outputs()) <= workload.tolerance()))
    fail(Code::kInternal, "a result for {} is wrong", describe(workload.problem()));
  return graph_seconds(
      stream, [&](int repetition) { call(operands.at(repetition)); }, calls);
}

Measurement measure(Runner& runner, const Workload& workload) {
  Operands operands(runner, workload);
  const std::optional<double> error = run_and_compare(runner, workload, operands);
  if (!error) return {true, 0, std::nullopt};
  if (*error > workload.tolerance()) return {false, *error, std::nullopt};
  if (!workload.can_repeat()) {
    const double seconds = seconds_after_resets(runner, workload, operands);
    return {false, *error, Timing{seconds, seconds}};
  }
  operands.replicate();
  return {false, *error, time_calls(runner, workload.works_on_host(), [&](int repetition) {
            runner.run(workload, operands.at(repetition));
          })};
}

std::optional<double> share_of_limit(double floor_seconds, double seconds) {
  // A kernel that mostly reads moves its bytes somewhat faster than a copy does.
  constexpr double kMostShare = 1.25;
  if (floor_seconds > kMostShare * seconds) return std::nullopt;
  return floor_seconds / seconds;
}

std::pair<Measurement, double> measure_within_limits(
    const std::function<Measurement()>& take, const std::function<double(bool again)>& floor) {
  for (int timing = 1;; ++timing) {
    const Measurement taken = take();
    const double floor_seconds = floor(timing > 1);
    if (timing == kMostTimings || !taken.timing ||
        share_of_limit(floor_seconds, taken.timing->seconds))
      return {taken, floor_seconds};
  }
}

Bench::Bench(Settings settings, const std::vector<std::string>& peer_files, std::string params)
    : settings_(std::move(settings)),
      params_(std::move(params)),
      device_(open_device(settings_, 0)),
      peers_(open_peers(peer_files, !device().is_cpu())),
      limits_(settings_, *device_) {}

std::vector<std::string> Bench::peer_names() const {
  std::vector<std::string> names;
  for (const auto& peer : peers_) names.push_back(peer->name());
  return names;
}

BenchResult Bench::run(const Case& which) {
  const std::unique_ptr<Workload> workload = which.make();
  const Problem problem = workload->problem();
  Settings settings = settings_;
  if (settings.jit == Jit::kAsync) settings.jit = Jit::kSync;
  settings.capture_dir.clear();
  if (!params_.empty()) {
    const Variant base = Catalogue(settings).choose(problem, CallSize::kLong, device()).variant;
    settings.pinned.push_back({problem, adapted_config(params_, base, device())});
  }
  OwnRunner runner(settings, *device_);
  // A kernel that does not compile is an error here, not a reason to time the generic one.
  runner.context().backend->prepare(problem, runner.cuda_stream());
  const DefaultRun by_default = default_run(settings, *device_, *workload);
  for (size_t probe = 0, probes = workload->take_reference(by_default); probe < probes; ++probe)
    workload->probe(probe, by_default, false);
  const auto [own, floor_seconds] =
      measure_within_limits([&] { return measure(runner, *workload); },
                            [&](bool again) {
                              if (again) limits_.measure_again();
                              return limits_.floor_seconds(*workload);
                            });

  BenchResult result{which.name,
                     describe(problem),
                     name_of(runner.last_source()),
                     workload->flops(),
                     workload->bytes(),
                     floor_seconds,
                     own,
                     {}};
  for (const auto& peer : peers_) result.peers.push_back(measure(*peer, *workload));
  return result;
}

}  // namespace smmforge
