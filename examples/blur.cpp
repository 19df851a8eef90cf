// Launches blur.cu, whose path is the argument. To tune it and to use the result:
//
//   SMMFORGE_CAPTURE=captured ./blur blur.cu
//   smmforge tune captured -o site.json
//   SMMFORGE_PARAMS=site.json ./blur blur.cu
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <numeric>
#include <smmforge_kernel.hpp>

// A real program has its arrays from cudaMalloc. This one asks the driver, so that it links nothing
// of CUDA's and builds on any machine that has the headers.
template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) throw std::runtime_error("there is no CUDA driver");
  const auto find =
      reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"));
  void* function = nullptr;
  find(name, &function, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  if (reinterpret_cast<Function*>(function)(arguments...) != CUDA_SUCCESS)
    throw std::runtime_error(std::string(name) + " has failed");
}
#define DRIVER(name, ...) call_driver<decltype(name)>(#name, __VA_ARGS__)

int main(int argc, char** argv) try {
  smmforge::Kernel::Description description;
  description.file = argc > 1 ? argv[1] : "blur.cu";
  description.name = "blur";
  description.sizes = {"WIDTH"};
  description.tunables = {{"THREADS", {128, 64, 256}}, {"TILE", {1, 2, 4}}};
  description.legal = [](const auto& p) { return p["THREADS"] * p["TILE"] <= 512; };
  description.launch = [](const auto& p) {
    const int64_t each = p["THREADS"] * p["TILE"];
    return smmforge::Kernel::Geometry{(p["WIDTH"] + each - 1) / each, p["THREADS"]};
  };
  const smmforge::Kernel blur(description);
  const smmforge::Context context(SMMFORGE_BACKEND_CUDA);

  std::vector<float> values(4096);
  std::iota(values.begin(), values.end(), 0.0F);
  const size_t bytes = values.size() * sizeof(float);
  CUcontext gpu = nullptr;
  float* in = nullptr;
  float* out = nullptr;
  DRIVER(cuDevicePrimaryCtxRetain, &gpu, 0);
  DRIVER(cuCtxSetCurrent, gpu);
  DRIVER(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(&in), bytes);
  DRIVER(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(&out), bytes);
  DRIVER(cuMemcpyHtoDAsync, reinterpret_cast<CUdeviceptr>(in), values.data(), bytes, nullptr);

  const smmforge_source source = blur.launch(context, {values.size()}, nullptr, out, in, 3.0F);

  DRIVER(cuMemcpyDtoHAsync, values.data(), reinterpret_cast<CUdeviceptr>(out), bytes, nullptr);
  DRIVER(cuStreamSynchronize, nullptr);
  std::printf("out[100] = %g, %s parameters\n", values[100], smmforge_source_name(source));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
