// The CUDA back end picks the kernel for each call. It uses the problem's own kernel once that is
// ready, and the generic kernel until then.
#include <algorithm>

#include "runtime/backends/backend.hpp"
#include "runtime/backends/cuda/busy_streams.hpp"
#include "runtime/backends/cuda/cublas.hpp"
#include "runtime/backends/cuda/cufft.hpp"
#include "runtime/backends/cuda/cusolver.hpp"
#include "runtime/backends/cuda/kernel.hpp"
#include "runtime/backends/cuda/memory.hpp"
#include "runtime/backends/cuda/pinnable.hpp"
#include "runtime/backends/cuda/transfers.hpp"
#include "runtime/backends/cuda/usage_tracker.hpp"
#include "runtime/backends/cuda/versions.hpp"
#include "runtime/backends/slot_table.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/core/params/catalogue.hpp"

namespace smmforge {
namespace {

// Holds a variant, its build, and its kernel once that is loaded.
struct Candidate {
  Variant variant;
  ParameterSource source = ParameterSource::kGeneric;
  Build* build = nullptr;
  std::atomic<const LoadedKernel*> kernel = nullptr;

  const LoadedKernel& load(const ContextScope& scope) {
    const LoadedKernel* loaded = kernel.load(std::memory_order_acquire);
    if (loaded == nullptr) kernel = loaded = &LoadedKernel::of(*build, scope);
    return *loaded;
  }
};

struct KernelSlot {
  Candidate generic;
  Candidate own;
  std::atomic<bool> only_generic = false;
  bool overlap = false;
  std::optional<user::Geometry> geometry;  // Only a user's kernel has one.
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const Settings& settings)
      : settings_(settings), catalogue_(settings), cache_(settings), transfers_(settings.threads) {
    refuse_if_forked();
    check_versions();
  }

  ~CudaBackend() override { await_background(); }

  ParameterSource erased_launch(const Problem& problem, const void* args, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    // A short call spreads thinly over the whole GPU to end soon. Where many streams keep it busy,
    // more gets done if each call works as a long one does, on a part of the GPU.
    const CallSize call_size = size_of_call(problem, args);
    const int sharers = call_size == CallSize::kShort && !problem.family->is_reproducible(problem)
                            ? busy_streams_.note_launch(scope.id(), stream)
                            : 1;
    KernelSlot& slot = slot_for(problem, sharers > 1 ? CallSize::kLong : call_size, scope);
    Candidate& chosen = own_is_ready(slot, scope) ? slot.own : slot.generic;
    const LoadedKernel& kernel = chosen.load(scope);
    if (slot.geometry) {
      kernel.launch(*slot.geometry, *static_cast<const user::Arguments*>(args),
                    static_cast<CUstream>(stream));
    } else {
      kernel.launch(chosen.variant, args, static_cast<CUstream>(stream),
                    slot.overlap && sharers == 1, sharers);
    }
    return chosen.source;
  }

  Choice prepare(const Problem& problem, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    std::vector<Candidate*> wanted;
    for (const CallSize call_size : problem.family->call_sizes(problem)) {
      KernelSlot& slot = slot_for(problem, call_size, scope);
      wanted.push_back(slot.own.build != nullptr ? &slot.own : &slot.generic);
    }
    for (Candidate* candidate : wanted) candidate->load(scope);
    return {wanted.front()->variant, wanted.front()->source};
  }

  void start_compiling(const Problem& problem, Stream stream) override {
    const KernelSlot& slot =
        slot_for(problem, CallSize::kLong, ContextScope(static_cast<CUstream>(stream)));
    (slot.own.build != nullptr ? slot.own : slot.generic).build->finish_later();
  }

  Choice choose(const Problem& problem, Stream stream) override {
    return choices_.find({problem, CallSize::kLong, place(stream)}, [&] {
      return std::make_unique<Choice>(catalogue_.choose(problem, CallSize::kLong, device(stream)));
    });
  }

  const CostModel* route_model(Stream stream) override {
    return catalogue_.route_model(device(stream));
  }

  Blas* blas() override { return &cublas(); }
  Lapack& lapack() override { return cusolver(); }
  Fft& fft() override { return cufft(); }

  Stream own_stream(Stream stream) override {
    return own_stream_beside(static_cast<CUstream>(stream));
  }

  void keep_more_memory(Stream stream) override { enlarge_pool(static_cast<CUstream>(stream)); }

  void release_spare_memory(size_t most_bytes, Stream stream) override {
    trim_pool(most_bytes, static_cast<CUstream>(stream));
  }

  DeviceInfo device(Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    return devices_.find({{}, {}, scope.id()}, [&] {
      auto info = std::make_unique<DeviceInfo>(scope.device());
      info->arch = Nvrtc::get().target_for(info->arch).arch;
      return info;
    });
  }

  uint64_t place(Stream stream) override {
    return ContextScope(static_cast<CUstream>(stream)).id();
  }

  bool uses_host_memory() const override { return false; }

  // A kernel loads a complex number with one instruction.
  size_t alignment_of(Type type) const override { return size_of(type); }

  int64_t bytes_from(const void* pointer, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    CUdeviceptr start = 0;
    size_t bytes = 0;
    if (cuda().address_range(&start, &bytes, device_address(pointer)) != CUDA_SUCCESS)
      return INT64_MAX;
    return static_cast<int64_t>(start + bytes - device_address(pointer));
  }

  Buffer allocate(size_t bytes, Lifetime lifetime, Stream stream) override {
    return allocate_on_gpu(bytes, lifetime, static_cast<CUstream>(stream));
  }

  std::unique_ptr<UsageTracker> track_usage(std::shared_ptr<const void> memory,
                                            Stream stream) override {
    return track_usage_on_gpu(std::move(memory), static_cast<CUstream>(stream));
  }

  void clear(void* pointer, size_t bytes, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    if (bytes == 0) return;
    check(cuda().fill(device_address(pointer), 0, bytes, static_cast<CUstream>(stream)),
          "clear GPU memory");
  }

  void upload(void* to, size_t items, size_t item_bytes, const Fill& fill, Stream stream) override {
    upload_to_gpu(to, items, item_bytes, fill, static_cast<CUstream>(stream));
  }

  void gather(void* to, size_t items, size_t item_bytes, const Fill& fill, Stream stream) override {
    transfers_.gather(to, items, item_bytes, fill, static_cast<CUstream>(stream));
  }

  void copy_in(void* to, const void* host, size_t bytes, Stream stream) override {
    if (!pinnable_.copy_in(to, host, bytes, static_cast<CUstream>(stream)))
      Backend::copy_in(to, host, bytes, stream);
  }

  std::shared_ptr<void> make_pinnable(void* host, size_t bytes, Stream stream) override {
    return pinnable_.add(host, bytes, static_cast<CUstream>(stream));
  }

  void synchronize(Stream stream) override { synchronize_stream(static_cast<CUstream>(stream)); }

  void download(void* to, const void* from, size_t bytes, Stream stream) override {
    if (pinnable_.copy_out(to, from, bytes, static_cast<CUstream>(stream)))
      return synchronize(stream);
    transfers_.download(to, from, bytes, static_cast<CUstream>(stream));
  }

  void receive(void* to, size_t bytes, const Launch& launch, Stream stream) override {
    receive_from_gpu(to, bytes, launch, static_cast<CUstream>(stream));
  }

  bool is_capturing(Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    return is_being_captured(static_cast<CUstream>(stream));
  }

 private:
  KernelSlot& slot_for(const Problem& problem, CallSize call_size, const ContextScope& scope) {
    return slots_.find({problem, call_size, scope.id()},
                       [&] { return make_slot(problem, call_size, scope); });
  }

  std::unique_ptr<KernelSlot> make_slot(const Problem& problem, CallSize call_size,
                                        const ContextScope& scope) const {
    DeviceInfo device = scope.device();
    const Target target = Nvrtc::get().target_for(device.arch);
    device.arch = target.arch;
    if (user::family_of(problem) != nullptr) return make_users_slot(problem, device, target, scope);
    auto slot = std::make_unique<KernelSlot>();
    // Drivers before CUDA 12.3 cannot capture an overlapping launch in a graph.
    slot->overlap = settings_.overlap && target.arch >= 90 && cuda().version >= 12030;
    slot->generic.variant = problem.family->generic(problem, device);
    slot->generic.build = &Build::of(slot->generic.variant, target, cache_);

    const Choice choice = catalogue_.choose(problem, call_size, device);
    slot->only_generic = settings_.jit == Jit::kOff || choice.variant == slot->generic.variant;
    if (choice.variant == slot->generic.variant &&
        (choice.source != ParameterSource::kHeuristic || has_sizes(problem))) {
      slot->generic.source = choice.source;
    }
    if (!slot->only_generic) {
      slot->own.variant = choice.variant;
      slot->own.source = choice.source;
      slot->own.build = &Build::of(choice.variant, target, cache_);
      if (!settings_.waits_for_kernels()) slot->own.build->finish_later();
    }
    return slot;
  }

  // A user's kernel has no generic form, so the first call waits for the compiler. If a record's
  // configuration cannot be compiled or launched here, the default one serves.
  std::unique_ptr<KernelSlot> make_users_slot(const Problem& problem, const DeviceInfo& device,
                                              Target target, const ContextScope& scope) const {
    const auto loaded = [&](const Choice& choice) {
      auto slot = std::make_unique<KernelSlot>();
      slot->geometry = user::family_of(problem)->geometry(choice.variant);
      slot->own.variant = choice.variant;
      slot->own.source = choice.source;
      slot->own.build = &Build::of(choice.variant, target, cache_);
      slot->own.load(scope).admit(choice.variant, *slot->geometry, device);
      return slot;
    };
    const Choice choice = catalogue_.choose(problem, CallSize::kLong, device);
    try {
      return loaded(choice);
    } catch (const Failure& failure) {
      const Variant by_default = problem.family->generic(problem, device);
      const bool is_pinned = std::ranges::count(settings_.pinned, choice.variant) > 0;
      if (choice.variant == by_default || is_pinned || failure.code() == Code::kStopped) throw;
      auto slot = loaded({by_default, ParameterSource::kHeuristic});
      warn_once(describe(problem), text("using the default configuration: {}", failure.what()));
      return slot;
    }
  }

  bool own_is_ready(KernelSlot& slot, const ContextScope& scope) const {
    if (slot.own.kernel.load(std::memory_order_relaxed) != nullptr) return true;
    if (slot.only_generic || !(settings_.waits_for_kernels() || slot.own.build->done()))
      return false;
    try {
      slot.own.load(scope);
      return true;
    } catch (const Failure& failure) {
      slot.only_generic = true;
      warn_once("compile", text("using the slower generic kernel: {}", failure.what()));
      return false;
    }
  }

  const Settings& settings_;
  const Catalogue catalogue_;
  const DiskCache cache_;
  Transfers transfers_;
  PinnableMemory pinnable_;
  SlotTable<KernelSlot> slots_;
  SlotTable<Choice> choices_;
  SlotTable<DeviceInfo> devices_;
  BusyStreams busy_streams_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Settings& settings) {
  return std::make_unique<CudaBackend>(settings);
}

}  // namespace smmforge
