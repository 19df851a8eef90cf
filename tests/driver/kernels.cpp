// The stand-in driver's modules and launches, with a GPU's rules on versions and limits.
#include <dlfcn.h>

#include <cstdio>
#include <filesystem>

#include "tests/driver/state.hpp"
#include "tests/simt/executor.hpp"
#include "tests/simt/image.hpp"

struct CUfunc_st {
  const smmforge::simt::Entry* entry;
  unsigned long long context_id;
  unsigned most_shared_bytes = 48 << 10;
};

struct CUmod_st : CUfunc_st {};

namespace standin {
namespace {

namespace simt = smmforge::simt;

CUresult check_image(const simt::ImageHeader& image) {
  if (image.magic != simt::ImageHeader::kMagic) return CUDA_ERROR_INVALID_IMAGE;
  if (image.arch > current->arch || (!image.ptx && image.arch / 10 != current->arch / 10)) {
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  if (image.ptx && image.version > state().version) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  return image.version / 1000 > state().version / 1000 ? CUDA_ERROR_INVALID_IMAGE : CUDA_SUCCESS;
}

CUresult load_module(CUmodule* module, const void* image) {
  if (const CUresult refusal = may_disturb()) return refusal;
  simt::ImageHeader header;
  std::memcpy(&header, image, sizeof header);
  if (const CUresult refusal = check_image(header)) return refusal;
  std::string file = std::filesystem::temp_directory_path() / "simt-XXXXXX";
  FILE* stream = fdopen(mkstemp(file.data()), "wb");
  std::fwrite(static_cast<const char*>(image) + sizeof header, 1, header.library_bytes, stream);
  std::fclose(stream);
  void* library = dlopen(file.c_str(), RTLD_NOW);
  std::remove(file.c_str());
  if (library == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  static auto& modules = *new std::deque<CUmod_st>;
  const auto* entry = static_cast<const simt::Entry*>(dlsym(library, "smmforge_kernel"));
  *module = &modules.emplace_back(CUmod_st{{entry, current->id}});
  return CUDA_SUCCESS;
}

std::string packed(const simt::Entry& entry, void** args) {
  if (entry.sizes == nullptr) return {static_cast<char*>(args[0]), size_t(entry.argument_bytes)};
  std::string bytes;
  for (const int* size = entry.sizes; *size != 0; ++size)
    bytes.append(static_cast<char*>(*args++), *size);
  return bytes;
}

CUresult launch(const CUlaunchConfig* config, CUfunction function, void** args, void** /*extra*/) {
  const CUlaunchConfig& c = *config;
  const CUctx_st* context = is_default(c.hStream) ? current : c.hStream->context;
  if (context == nullptr || context != current) return CUDA_ERROR_INVALID_CONTEXT;
  if (function->context_id != context->id) return CUDA_ERROR_INVALID_HANDLE;
  const auto inside = [](unsigned value, unsigned most) { return value >= 1 && value <= most; };
  if (!inside(c.gridDimX, INT32_MAX) || !inside(c.gridDimY, 65535) || !inside(c.gridDimZ, 65535) ||
      !inside(c.blockDimX * c.blockDimY * c.blockDimZ,
              std::min(1024, function->entry->most_threads)) ||
      c.sharedMemBytes > function->most_shared_bytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto number = [](unsigned value) { return static_cast<int>(value); };
  const simt::Launch work{function->entry,
                          {number(c.gridDimX), number(c.gridDimY), number(c.gridDimZ)},
                          {number(c.blockDimX), number(c.blockDimY), number(c.blockDimZ)},
                          number(c.sharedMemBytes),
                          packed(*function->entry, args)};
  return enqueue(c.hStream, [work] {
    const std::string fault = simt::execute(work);
    if (fault.empty()) return;
    std::fprintf(stderr, "stand-in GPU: %s\n", fault.c_str());
    state().fault = CUDA_ERROR_LAUNCH_FAILED;
  });
}

}  // namespace

void offer_kernels() {
  STANDIN(cuModuleLoadData, [](auto... args) { return load_module(args...); });
  STANDIN(cuModuleGetFunction, [](CUfunction* function, CUmodule module, const char* name) {
    *function = module;
    // Only a user's kernel has a name of its own.
    const bool is_named = std::strcmp(name, "smmforge_kernel") != 0;
    return is_named == (module->entry->sizes != nullptr) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  });
  STANDIN(cuFuncGetAttribute, [](int* value, CUfunction_attribute which, CUfunction function) {
    *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? function->entry->most_threads : 0;
  });
  STANDIN(cuFuncSetAttribute, [](CUfunction function, CUfunction_attribute which, int value) {
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      function->most_shared_bytes = value;
  });
  STANDIN(cuOccupancyMaxActiveBlocksPerMultiprocessor,
          [](int* blocks, CUfunction /*function*/, int threads, size_t /*shared_bytes*/) {
            *blocks = threads > 256 ? 1 : 2;
          });
  STANDIN(cuLaunchKernelEx, [](auto... args) { return launch(args...); });
}

}  // namespace standin
