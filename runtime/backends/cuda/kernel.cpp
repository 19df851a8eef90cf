#include "runtime/backends/cuda/kernel.hpp"

#include <map>
#include <memory>

#include "runtime/backends/cuda/versions.hpp"

namespace smmforge {

LoadedKernel::LoadedKernel(Build& build, const DeviceInfo& device)
    : threads_(build.program().threads),
      shared_bytes_(build.program().shared_bytes),
      residency_{device.multiprocessors, 0} {
  const RelaxedCapture relaxed;
  CUmodule module = nullptr;
  const CUresult loaded = cuda().load_module(&module, build.image().data());
  if (loaded == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) fail_on_old_driver();
  check(loaded, "load a kernel");
  check(cuda().module_function(&function_, module, build.symbol().c_str()), "find a kernel");
  if (const user::Source* users = build.users_source()) {
    users_name_ = users->entry;
    signature_ = user::signature_in(build.image());
    return;
  }
  reserve_shared_memory(shared_bytes_);
  check(cuda().occupancy(&residency_.blocks_each, function_, threads_, shared_bytes_),
        "query a kernel's occupancy");
  if (residency_.blocks_each == 0) fail(Code::kDeviceError, "a kernel does not fit on the GPU");
}

void LoadedKernel::reserve_shared_memory(int bytes) const {
  check(cuda().set_function_attribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      bytes),
        "reserve shared memory");
}

const LoadedKernel& LoadedKernel::of(Build& build, const ContextScope& scope) {
  struct Loaded {
    std::mutex mutex;
    std::map<std::pair<const Build*, uint64_t>, std::unique_ptr<LoadedKernel>> kernels;
  };
  static auto& loaded = *new Loaded;

  build.image();  // The compile must not hold the lock.
  const std::lock_guard lock(loaded.mutex);
  std::unique_ptr<LoadedKernel>& kernel = loaded.kernels[{&build, scope.id()}];
  if (!kernel) kernel.reset(new LoadedKernel(build, scope.device()));
  return *kernel;
}

void LoadedKernel::launch(const Variant& variant, const void* args, CUstream stream, bool overlap,
                          int sharers) const {
  const Residency share{std::max(1, residency_.multiprocessors / sharers), residency_.blocks_each};
  const Grid grid = variant.problem.family->erased_grid(variant, share, args);
  CUlaunchAttribute early_start{};
  early_start.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early_start.value.programmaticStreamSerializationAllowed = 1;
  const auto count = [](int value) { return static_cast<unsigned>(value); };
  const CUlaunchConfig config{
      count(grid.x),        count(grid.y), count(grid.z), count(threads_),  1, 1,
      count(shared_bytes_), stream,        &early_start,  overlap ? 1U : 0U};
  void* parameter = const_cast<void*>(args);
  const CUresult result = cuda().launch(&config, function_, &parameter, nullptr);
  if (result != CUDA_SUCCESS)
    fail_in_driver(result, ("launch " + describe(variant.problem)).c_str());
}

void LoadedKernel::admit(const Variant& variant, const user::Geometry& geometry,
                         const DeviceInfo& device) const {
  const RelaxedCapture relaxed;
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    check(cuda().function_attribute(&value, which, function_), "query a kernel");
    return value;
  };
  const int most_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  const int most_bytes = device.shared_bytes - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  std::string fault = geometry.fault() == nullptr ? "" : geometry.fault();
  if (fault.empty() && geometry.threads() > most_threads)
    fault = text("its registers or its launch bounds allow only {} threads", most_threads);
  if (fault.empty() && geometry.shared_bytes > most_bytes)
    fault = text("the GPU has room for only {} such bytes", most_bytes);
  if (!fault.empty()) {
    refuse("cannot launch {} ({}) with a grid of {}, thread blocks of {} and {} shared bytes: {}",
           describe(variant.problem), spell_config(variant, device), joined(geometry.grid, "x"),
           joined(geometry.block, "x"), geometry.shared_bytes, fault);
  }
  const std::lock_guard lock(mutex_);
  if (geometry.shared_bytes <= admitted_bytes_) return;
  reserve_shared_memory(static_cast<int>(geometry.shared_bytes));
  admitted_bytes_ = static_cast<int>(geometry.shared_bytes);
}

void LoadedKernel::launch(const user::Geometry& geometry, user::Arguments arguments,
                          CUstream stream) const {
  user::BoundArguments bound(users_name_, signature_, arguments);
  const auto count = [](int64_t value) { return static_cast<unsigned>(value); };
  const auto& [grid, block, shared_bytes] = geometry;
  const CUlaunchConfig config{
      count(grid[0]),  count(grid[1]),      count(grid[2]), count(block[0]), count(block[1]),
      count(block[2]), count(shared_bytes), stream,         nullptr,         0};
  const CUresult result = cuda().launch(&config, function_, bound.pointers(), nullptr);
  if (result != CUDA_SUCCESS) fail_in_driver(result, ("launch " + users_name_).c_str());
}

}  // namespace smmforge
