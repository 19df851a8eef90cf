#include "runtime/backends/cuda/kernel.hpp"

#include <map>
#include <memory>

#include "runtime/backends/cuda/versions.hpp"

namespace smmforge {

Kernel::Kernel(const Program& program, const std::string& image, const DeviceInfo& device)
    : threads_(program.threads),
      shared_bytes_(program.shared_bytes),
      residency_{device.multiprocessors, 0} {
  const RelaxedCapture relaxed;
  CUmodule module = nullptr;
  const CUresult loaded = cuda().load_module(&module, image.data());
  if (loaded == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) fail_on_old_driver();
  check(loaded, "load a kernel");
  check(cuda().module_function(&function_, module, "smmforge_kernel"), "find a kernel");
  check(cuda().set_function_attribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      shared_bytes_),
        "reserve shared memory");
  check(cuda().occupancy(&residency_.blocks_each, function_, threads_, shared_bytes_),
        "query a kernel's occupancy");
  if (residency_.blocks_each == 0) fail(Code::kDeviceError, "a kernel does not fit on the GPU");
}

const Kernel& Kernel::of(Build& build, const ContextScope& scope) {
  struct Loaded {
    std::mutex mutex;
    std::map<std::pair<const Build*, uint64_t>, std::unique_ptr<Kernel>> kernels;
  };
  static auto& loaded = *new Loaded;

  const std::string& image = build.image();
  const std::lock_guard lock(loaded.mutex);
  std::unique_ptr<Kernel>& kernel = loaded.kernels[{&build, scope.id()}];
  if (!kernel) kernel.reset(new Kernel(build.program(), image, scope.device()));
  return *kernel;
}

void Kernel::launch(const Variant& variant, const void* args, CUstream stream, bool overlap,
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

}  // namespace smmforge
