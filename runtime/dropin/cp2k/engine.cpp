#include "runtime/dropin/cp2k/engine.hpp"

#include <unistd.h>

#include <array>
#include <fstream>

#include "generator/core/error.hpp"
#include "generator/elementwise/family.hpp"
#include "runtime/backends/cuda/cublas.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/dropin/cp2k/host.hpp"
#include "runtime/dropin/cp2k/mpi.hpp"
#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/multiply.hpp"

namespace smmforge::cp2k {
namespace {

Settings settings_for_host() {
  lend_cores(openmp_cores());
  Settings settings = Settings::from_environment();
  settings.backend = settings.backend.value_or(BackendKind::kCuda);
  // With a GPU they only copy, while CP2K's threads and the pool's other ranks are idle.
  constexpr int kEnoughToCopy = 16;
  if (settings.backend == BackendKind::kCuda)
    settings.threads = std::min(usable_cores(), kEnoughToCopy);
  return settings;
}

// Two processes with the same one can find each other under /proc.
std::string node_identity() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code ignored;
  return name.data() + boot + std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string();
}

// Has all that a call may wait for compiled and loaded.
void rehearse(const Queue& queue) {
  for (const Problem& problem : elementwise::family().problems(Type::kF64)) {
    queue.backend().announce(problem, queue.stream);
  }
  open_cublas_later(Type::kF64, queue.stream);
  ThreadPool alone(1);
  const std::vector<double> ones(64, 1);
  const ops::Matrix a = distributed::upload(queue, {{8}, {8}, ops::Symmetry::kSymmetric},
                                            {{0, 0, ones.data()}}, alone);
  ops::norm(ops::sum({{1, ops::multiply(a, a, {.filter = {.threshold = 1e-6}})}}, {.shift = 1}));
}

}  // namespace

Engine& Engine::get() {
  static auto& instance = *new Engine;
  return instance;
}

Engine::Engine()
    : preload_(PreloadSettings::from_environment()),
      settings_(settings_for_host()),
      threads_(std::min(openmp_threads(), usable_cores())),
      leader_threads_(settings_.threads),
      outbox_(Communicator(Communicator::world()).size() > 1) {
  if (preload_.take == Take::kNone) return;
  // With fewer, a rank that waited for a compile would free too few cores for it.
  constexpr int kLargeTeam = 4;
  if (openmp_threads() >= kLargeTeam) keep_background_to_idle_cores();
  const int local_rank = preload_.local_rank.value_or(Communicator(Communicator::world()).rank());
  start_ = std::async(std::launch::async, &Engine::start, this, chosen_device(), local_rank);
}

void Engine::start(int chosen, int local_rank) {
  become_background_thread();
  place_ = node_identity();
  int devices = 1;
  if (settings_.backend == BackendKind::kCuda) {
    try {
      devices = count_gpus();
    } catch (const Failure& failure) {
      const std::string_view cause = failure.what();
      fail(Code::kUnavailable, "there is no GPU: {}", cause.substr(0, cause.find(" (")));
    }
    if (devices == 0) fail(Code::kUnavailable, "there is no GPU");
    ordinal_ = chosen >= 0 ? chosen : local_rank % devices;
    place_ += gpu_address(ordinal_);
  }
  // The others are unlikely to lead a pool, and then never need a context on the GPU.
  if (local_rank >= devices) return;
  open();
  if (context_->on_gpu()) rehearse(*queue_);
}

void Engine::open() {
  if (!device_) device_ = open_device(settings_, ordinal_);
  device_->bind();
  if (!context_) context_ = std::make_unique<ops::Context>(settings_);
  if (!queue_) queue_ = ops::matrix_queue(*context_, nullptr, Type::kF64);
  if (device_name_.empty())
    device_name_ = context_->on_gpu() ? device_->info().name : "the CPU back end";
}

bool Engine::is_starting() const {
  return start_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

bool Engine::must_be_waited_for() const {
  return settings_.deterministic ||
         std::chrono::steady_clock::now() - made_ > std::chrono::seconds(5);
}

double Engine::seconds_for(const ops::product::Effort& effort) const {
  if (settings_.deterministic) start_.wait();
  if (is_starting() || !queue_ || !context_->on_gpu())
    return plain_seconds(effort, gpu_of_arch(90));
  device_->bind();
  return estimated_seconds(effort, device_->info(), queue_->backend().route_model(queue_->stream));
}

const std::string& Engine::place() const {
  require_device();
  return place_;
}

const Queue& Engine::queue() {
  require_device();
  open();
  return *queue_;
}

void Engine::stop() const {
  if (start_.valid()) start_.wait();
  if (context_) context_->report();
}

}  // namespace smmforge::cp2k
