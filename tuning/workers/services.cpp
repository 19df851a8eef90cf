#include "tuning/workers/services.hpp"

#include <sys/resource.h>

#include <cmath>
#include <deque>

#include "generator/user/family.hpp"
#include "runtime/core/jit/build.hpp"
#include "tuning/data/memory.hpp"
#include "tuning/timing/limits.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge {
namespace {

// A candidate this much behind the best on the first workload does not get the others.
constexpr double kHopeless = 1.25;

class Loaded {
 public:
  Loaded(const Settings& settings, const OwnRunner& memory, const Case& which)
      : workload(which.make()),
        flops(workload->flops()),
        bytes(workload->bytes()),
        by_default(default_run(settings, memory.device(), *workload, &default_seconds)),
        probes(workload->take_reference(by_default)),
        memory_(memory) {
    if (probes == 0) operands();
  }

  // It must not be called during a turn on the GPU, since it may take one.
  Operands& operands() {
    if (operands_) return *operands_;
    const GpuTurn turn(memory_.device());
    operands_.emplace(memory_, *workload);
    if (workload->can_repeat()) operands_->replicate();
    return *operands_;
  }

  // The arrays are uploaded again when they are next needed.
  void drop_operands() { operands_.reset(); }

  const std::unique_ptr<Workload> workload;
  const double flops;
  const double bytes;
  double default_seconds = 0;
  const DefaultRun by_default;
  const size_t probes;

 private:
  const OwnRunner& memory_;
  std::optional<Operands> operands_;
};

class TimingService {
 public:
  TimingService(const Settings& settings, const std::vector<Study>& studies)
      : settings_(settings),
        studies_(studies),
        device_(open_device(settings, 0)),
        memory_(settings, *device_) {}

  Reply serve(const Request& request) {
    if (request.kind == Request::Kind::kRoofs) {
      const GpuTurn turn(*device_);
      Limits limits(settings_, *device_);
      return {.flops = limits.flops_per_second(Type::kF64), .bytes = limits.bytes_per_second()};
    }
    load(request.study);
    // Only a captured launch has probes, and it is the one case of its study.
    Loaded& first = parts_.front().front();
    if (request.kind == Request::Kind::kLoad)
      return {.numbers = {first.default_seconds}, .probes = first.probes};
    if (request.kind == Request::Kind::kProbe) {
      first.drop_operands();
      first.workload->probe(request.count, first.by_default, true);
      return {};
    }
    Reply reply = request.kind == Request::Kind::kTrial ? trial(request) : finals(request);
    reply.flops = mean_over(request.part, [](const Loaded& each) { return each.flops; });
    reply.bytes = mean_over(request.part, [](const Loaded& each) { return each.bytes; });
    reply.in_double = is_double(parts_[request.part].front().workload->type());
    return reply;
  }

 private:
  void load(size_t study) {
    if (study_ == study) return;
    study_ = SIZE_MAX;
    parts_.clear();
    for (const StudyPart& part : studies_[study].parts) {
      auto& loaded = parts_.emplace_back();
      for (const Case& each : part.cases)
        with_memory_for("the case " + each.name,
                        [&] { loaded.emplace_back(settings_, memory_, each); });
    }
    study_ = study;
  }

  template <class Value>
  double mean_over(size_t part, const Value& value) {
    double logs = 0;
    for (Loaded& each : parts_[part]) logs += std::log(value(each));
    return std::exp(logs / static_cast<double>(parts_[part].size()));
  }

  // It fails if the kernel cannot be had, where a call would use the generic one.
  std::unique_ptr<OwnRunner> runner_for(const Config& config) const {
    Settings settings = settings_;
    settings.pinned = {{studies_[study_].problem, config}};
    auto runner = std::make_unique<OwnRunner>(settings, *device_);
    runner->context().backend->prepare(studies_[study_].problem, runner->cuda_stream());
    return runner;
  }

  // Returns the wall time of one call on fresh outputs.
  static double run_once(OwnRunner& runner, Loaded& loaded) {
    Operands& operands = loaded.operands();
    const GpuTurn turn(runner.device());
    operands.reset_outputs();
    return seconds_of([&] {
      runner.run(*loaded.workload, operands.at(0));
      runner.synchronize();
    });
  }

  static std::span<const Array> outputs_of(const OwnRunner& runner, Loaded& loaded) {
    const Operands& operands = loaded.operands();
    const GpuTurn turn(runner.device());
    return operands.read_outputs();
  }

  static double seconds_on(OwnRunner& runner, Loaded& loaded) {
    Operands& operands = loaded.operands();
    const GpuTurn turn(runner.device());
    if (!loaded.workload->can_repeat())
      return seconds_after_resets(runner, *loaded.workload, operands);
    return quick_seconds(runner, loaded.workload->works_on_host(), [&](int repetition) {
      runner.run(*loaded.workload, operands.at(repetition));
    });
  }

  // Many configurations of a user's kernel are so slow that one call shows it. A first call may
  // also have had to reserve local memory, so a short one is repeated.
  static double lead_of(OwnRunner& runner, Loaded& loaded, double first_call, double best) {
    constexpr double kWallClockNoise = 200e-6;
    constexpr double kLongestWarmUp = 50e-3;
    const double hopeless = 2 * best + kWallClockNoise;
    if (best > 0 && first_call > hopeless &&
        user::family_of(loaded.workload->problem()) != nullptr) {
      const double call =
          first_call > hopeless + kLongestWarmUp ? first_call : run_once(runner, loaded);
      if (call > hopeless) return std::min(call, first_call);
    }
    return seconds_on(runner, loaded);
  }

  Reply trial(const Request& request) {
    const auto runner = runner_for(request.configs[0]);
    Reply reply;
    double logs = 0;
    for (Loaded& each : parts_[request.part]) {
      const double first_call = run_once(*runner, each);
      const double error = each.workload->error(outputs_of(*runner, each));
      if (!(error <= each.workload->tolerance())) {
        each.drop_operands();
        return Reply::of(Status::kWrongAnswer, text("off by {:.1e}", error));
      }
      const double seconds = lead_of(*runner, each, first_call, request.best_lead);
      logs += std::log(seconds);
      if (&each != &parts_[request.part].front()) continue;
      reply.lead = seconds;
      if (request.best_lead > 0 && seconds > kHopeless * request.best_lead) {
        return {Status::kSlow, {request.best_seconds * seconds / request.best_lead}};
      }
    }
    reply.numbers[0] = std::exp(logs / static_cast<double>(parts_[request.part].size()));
    return reply;
  }

  // Taking turns, the finalists share whatever drifts.
  Reply finals(const Request& request) {
    std::vector<std::unique_ptr<OwnRunner>> runners(request.count);
    std::vector<std::vector<double>> rounds(request.count);
    for (int round = 0; round < kFinalRounds; ++round) {
      for (size_t i = 0; i < request.count; ++i) {
        if (!runners[i]) runners[i] = runner_for(request.configs[i]);
        rounds[i].push_back(
            mean_over(request.part, [&](Loaded& each) { return seconds_on(*runners[i], each); }));
      }
    }
    Reply reply;
    std::ranges::transform(rounds, reply.numbers.begin(), median);
    return reply;
  }

  const Settings& settings_;
  const std::vector<Study>& studies_;
  std::unique_ptr<Device> device_;
  OwnRunner memory_;
  size_t study_ = SIZE_MAX;
  std::deque<std::deque<Loaded>> parts_;
};

}  // namespace

Machine describe_machine(const std::function<Settings()>& pick) {
  Worker worker([&](const Request& /*request*/) {
    const Settings settings = pick();
    const bool gpu = settings.backend == BackendKind::kCuda;
    DeviceInfo device = gpu ? describe_gpu(0) : host_cpu(settings.isa);
    if (gpu) device.arch = Nvrtc::get().target_for(device.arch).arch;
    Reply reply = Reply::of(
        Status::kOk,
        text("{}\n{}", device.name, gpu ? "NVRTC " + Nvrtc::get().version() : "host " __VERSION__));
    reply.numbers = {1.0 * device.arch, 1.0 * device.multiprocessors, 1.0 * device.shared_bytes,
                     static_cast<double>(device.isa)};
    return reply;
  });
  worker.send({}, 120);
  std::optional<Reply> reply;
  while (!(reply = worker.collect())) Worker::await_any(std::array{&worker});
  const std::string detail = reply->detail.data();
  if (reply->status != Status::kOk) fail(Code::kUnavailable, "{}", detail);
  const auto number = [&](size_t i) { return static_cast<int>(reply->numbers[i]); };
  const size_t split = detail.find('\n');
  return {number(0) > 0 ? BackendKind::kCuda : BackendKind::kCpu,
          {detail.substr(0, split), number(0), number(1), number(2), static_cast<Isa>(number(3))},
          detail.substr(split + 1)};
}

Worker::Serve compile_service(const Settings& settings, const DeviceInfo& device,
                              const std::vector<Study>& studies) {
  return [&](const Request& request) {
    // A timing worker that waits for a core leaves gaps between its launches.
    constexpr int kNiceness = 5;
    setpriority(PRIO_PROCESS, 0, kNiceness);
    Build::of({studies[request.study].problem, request.configs[0]},
              Nvrtc::get().target_for(device.arch), DiskCache(settings))
        .image();
    return Reply{};
  };
}

Worker::Serve timing_service(const Settings& settings, const std::vector<Study>& studies) {
  return [&, service = std::shared_ptr<TimingService>()](const Request& request) mutable {
    if (!service) service = std::make_shared<TimingService>(settings, studies);
    return service->serve(request);
  };
}

}  // namespace smmforge
