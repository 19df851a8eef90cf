#include <cstring>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/cpu/host_fft.hpp"
#include "runtime/backends/cpu/host_lapack.hpp"
#include "runtime/backends/slot_table.hpp"
#include "runtime/core/huge_pages.hpp"
#include "runtime/core/params/catalogue.hpp"

namespace smmforge {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Settings& settings)
      : catalogue_(settings), device_(host_cpu(settings.isa)), pool_(settings.threads) {}

  ParameterSource erased_launch(const Problem& problem, const void* args,
                                Stream /*stream*/) override {
    const Choice& choice = choice_for(problem, size_of_call(problem, args));
    problem.family->erased_run_on_cpu(choice.variant, device_, args, pool_);
    return choice.source;
  }

  Choice prepare(const Problem& problem, Stream /*stream*/) override {
    return choice_for(problem, CallSize::kLong);
  }

  Choice choose(const Problem& problem, Stream stream) override { return prepare(problem, stream); }
  Lapack& lapack() override { return host_lapack(); }
  Fft& fft() override { return fft_; }
  Stream own_stream(Stream /*stream*/) override { return nullptr; }
  void keep_more_memory(Stream /*stream*/) override {}
  void release_spare_memory(size_t /*most_bytes*/, Stream /*stream*/) override {}
  void start_compiling(const Problem& /*problem*/, Stream /*stream*/) override {}
  DeviceInfo device(Stream /*stream*/) override { return device_; }

  uint64_t place(Stream /*stream*/) override { return 0; }
  bool uses_host_memory() const override { return true; }
  size_t alignment_of(Type type) const override {
    return is_double(type) ? sizeof(double) : sizeof(float);
  }
  int64_t bytes_from(const void* /*pointer*/, Stream /*stream*/) override { return INT64_MAX; }

  Buffer allocate(size_t bytes, Lifetime /*lifetime*/, Stream /*stream*/) override {
    void* const memory = ::operator new(bytes);
    ask_for_huge_pages(memory, bytes);
    return {memory, {[](void* pointer, void*) { ::operator delete(pointer); }, nullptr}};
  }

  std::unique_ptr<UsageTracker> track_usage(std::shared_ptr<const void> /*memory*/,
                                            Stream /*stream*/) override {
    return std::make_unique<UsageTracker>();
  }

  void clear(void* pointer, size_t bytes, Stream /*stream*/) override {
    std::memset(pointer, 0, bytes);
  }

  void upload(void* to, size_t items, size_t /*item_bytes*/, const Fill& fill,
              Stream /*stream*/) override {
    if (items > 0) fill(to, 0, items);
  }

  void gather(void* to, size_t items, size_t item_bytes, const Fill& fill,
              Stream /*stream*/) override {
    pool_.run(items * item_bytes / 2e6, [&](int part, int parts) {
      const size_t first = items * part / parts;
      const size_t count = items * (part + 1) / parts - first;
      if (count > 0) fill(static_cast<char*>(to) + first * item_bytes, first, count);
    });
  }

  void synchronize(Stream /*stream*/) override {}

  void download(void* to, const void* from, size_t bytes, Stream /*stream*/) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  bool is_capturing(Stream /*stream*/) override { return false; }

 private:
  const Choice& choice_for(const Problem& problem, CallSize call_size) {
    return choices_.find({problem, call_size, 0}, [&] {
      return std::make_unique<Choice>(catalogue_.choose(problem, call_size, device_));
    });
  }

  const Catalogue catalogue_;
  const DeviceInfo device_;
  ThreadPool pool_;
  HostFft fft_{pool_};
  SlotTable<Choice> choices_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Settings& settings) {
  return std::make_unique<CpuBackend>(settings);
}

}  // namespace smmforge
