#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/slot_table.hpp"

namespace smmforge {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Settings& settings)
      : settings_(settings), device_(host_cpu(settings.isa)), pool_(settings.threads) {}

  Source launch(const Problem& problem, const void* args, Stream /*stream*/) override {
    const Choice& choice = choice_for(problem, problem.family->volume(args));
    problem.family->run_on_cpu(choice.variant, device_, args, pool_);
    return choice.source;
  }

  Source prepare(const Problem& problem, Stream /*stream*/) override {
    return choice_for(problem, Volume::kLong).source;
  }

 private:
  const Choice& choice_for(const Problem& problem, Volume volume) {
    return choices_.find({problem, volume, 0}, [&] {
      return std::make_unique<Choice>(choose(settings_, problem, volume, device_));
    });
  }

  const Settings& settings_;
  const DeviceInfo device_;
  ThreadPool pool_;
  SlotTable<Choice> choices_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Settings& settings) {
  return std::make_unique<CpuBackend>(settings);
}

}  // namespace smmforge
