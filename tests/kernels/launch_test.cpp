// Launches of users' kernels, and the device header.
#include "tests/kernels/support.hpp"
#include "tests/support/standin.hpp"

namespace smmforge::test {
namespace {

using ConformanceUserKernel = OnGpu;

TEST_F(ConformanceUserKernel, RunsWithItsSizesCompiledIn) {
  const Context context(SMMFORGE_BACKEND_CUDA);
  const Kernel blur(blur_description());
  const DeviceVector<float> in(*device, counting<float>(101));
  for (const int width : {101, 7}) {
    const DeviceVector<float> out(*device, std::vector<float>(102));
    EXPECT_EQ(blur.launch(context, {width}, nullptr, out.get(), in.get(), 3.0F),
              SMMFORGE_SOURCE_HEURISTIC);
    const std::vector<float> values = out.read();
    EXPECT_FLOAT_EQ(values[5], 18);
    EXPECT_FLOAT_EQ(values[width - 1], 3.0F * width - 1);
    EXPECT_EQ(values[width], 0);
  }
}

TEST_F(ConformanceUserKernel, TakesStructsAndGridsOfThreeSidesAndDynamicSharedMemory) {
  struct Pair {
    char small;
    double large;
  };
  Kernel::Description description = one_warp(R"(
      struct Pair { char small; double large; };
      __global__ void k(Pair pair, double* out, const int* absent, short step) {
        extern __shared__ double slots[];
        const int thread = threadIdx.x + 3 * (threadIdx.y + 2 * threadIdx.z);
        slots[7000 + thread] = thread * step;
        __syncthreads();
        if (absent == nullptr)
          out[thread + 12 * (blockIdx.y + 2 * blockIdx.z)] = slots[7011 - thread] + pair.small * pair.large;
      })");
  description.launch = [](const auto& /*p*/) {
    return Kernel::Geometry{{1, 2, 3}, {3, 2, 2}, 57000};
  };
  const DeviceVector<double> out(*device, std::vector<double>(72));
  Kernel(description)
      .launch(Context(SMMFORGE_BACKEND_CUDA), {}, nullptr, Pair{2, 0.25},
              Kernel::span(out.get(), 72), nullptr, short{10});
  const std::vector<double> values = out.read();
  for (int i = 0; i < 72; ++i) EXPECT_EQ(values[i], 10 * (11 - i % 12) + 0.5) << i;
}

TEST_F(ConformanceUserKernel, RefusesArgumentsThatDoNotMatchBeforeTheLaunch) {
  const Context context(SMMFORGE_BACKEND_CUDA);
  const Kernel kernel(one_warp("__global__ void k(float2* y, unsigned n) { y[0].x = n; }"));
  const DeviceVector<float> memory(*device, std::vector<float>(8));
  float* y = memory.get();
  const auto with = [&](auto... arguments) {
    return [&, arguments...] { kernel.launch(context, {}, nullptr, arguments...); };
  };
  EXPECT_THAT(with(y), fails_with("k(float32x2*, uint32): it takes 2 arguments, but was given 1"));
  EXPECT_THAT(with(y, 1.0F), fails_with("argument 2 is a value of type float32"));
  EXPECT_THAT(with(y, int64_t{1}), fails_with("argument 2 is a value of type int64"));
  EXPECT_THAT(with(y, -1), fails_with("argument 2"));
  EXPECT_THAT(with(y, y), fails_with("argument 2 is an array"));
  EXPECT_THAT(with(1, 1), fails_with("argument 1 is a value"));
  EXPECT_THAT(with(reinterpret_cast<double*>(y), 1), fails_with("an array of float64"));
  EXPECT_THAT(with(static_cast<const float*>(y), 1), fails_with("a read-only array"));
  EXPECT_THAT(with(y + 1, 1), fails_with("aligned to 8 bytes"));
  EXPECT_EQ(memory.read(), std::vector<float>(8));
  with(reinterpret_cast<std::complex<float>*>(y), 7)();
  EXPECT_EQ(memory.read()[0], 7);
}

TEST_F(ConformanceUserKernel, RefusesAGeometryThatTheGpuCannotLaunch) {
  const auto with = [](Kernel::Geometry geometry) {
    return [geometry] {
      Kernel::Description description = one_warp("__global__ void k() {}");
      description.launch = [&](const auto& /*p*/) { return geometry; };
      Kernel(description).launch(Context(SMMFORGE_BACKEND_CUDA), {}, nullptr);
    };
  };
  EXPECT_THAT(with({0, 32}), fails_with("at least 1"));
  EXPECT_THAT(with({1, {64, 32}}), fails_with("at most 1024 threads"));
  EXPECT_THAT(with({1, 32, 1 << 20}), fails_with("has room for only"));
}

// Each product is done twice, from global memory with a mapped A and from padded shared memory.
constexpr const char* kProducts = R"(
    #include <smmforge_device.cuh>
    using namespace smmforge::device;
    __global__ void k(ELEMENT* c, const ELEMENT* a, const ELEMENT* b) {
      __shared__ ELEMENT padded[(M + 3) * K];
      for (int i = threadIdx.x; i < M * K; i += blockDim.x) padded[i % M + i / M * (M + 3)] = a[i];
      __syncthreads();
      BlockProduct<ELEMENT, M, N, K, Tuning{TENSOR, WARPS_M, WARPS_N, 2}, Layout(LAYOUT)> sums;
      sums.add_mapped(a, b, [&](int row, int k, ELEMENT value) { return value * a[row + k * M]; });
      sums.store(c);
      sums.add(padded, b, M + 3);
      sums.add_atomically(c);
    })";

template <class T>
void check_products(const Device& device, const char* type, std::array<int, 7> values) {
  const auto [m, n, k, tensor, warps_m, warps_n, transposed] = values;
  Kernel::Description description = one_warp(kProducts);
  description.sizes = {"M", "N", "K", "TENSOR", "WARPS_M", "WARPS_N", "LAYOUT"};
  description.options = {text("-DELEMENT={}", type)};
  description.launch = [](const auto& p) {
    return Kernel::Geometry{1, 32 * p["WARPS_M"] * p["WARPS_N"]};
  };
  Random random(m);
  const auto draw = [&] { return narrowed<T>({random.below(7) - 3.0, random.below(7) - 3.0}); };
  std::vector<T> a(m * k);
  std::vector<T> b(k * n);
  std::vector<T> wanted(m * n);
  std::ranges::generate(a, draw);
  std::ranges::generate(b, draw);
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j) {
      const T x = a[i % m + j * m];
      wanted[i] += (x * x + x) * b[transposed != 0 ? i / m + j * n : j + i / m * k];
    }
  }
  const DeviceVector<T> c(device, std::vector<T>(m * n, T{9}));
  Kernel(description)
      .launch(Context(SMMFORGE_BACKEND_CUDA), {m, n, k, tensor, warps_m, warps_n, transposed},
              nullptr, c.get(), DeviceVector<T>(device, a).get(), DeviceVector<T>(device, b).get());
  EXPECT_EQ(c.read(), wanted) << type << " " << joined(values, " ");
}

TEST_F(ConformanceUserKernel, MultipliesBlocksThroughTheDeviceHeader) {
  check_products<double>(*device, "double", {23, 23, 23, 1, 1, 1, 0});
  check_products<double>(*device, "double", {5, 37, 9, 0, 2, 3, 1});
  check_products<float>(*device, "float", {13, 1, 7, 1, 1, 1, 0});
  check_products<std::complex<double>>(*device, "c128", {33, 17, 2, 1, 2, 1, 1});
}

TEST_F(ConformanceUserKernel, FusesAScalingWithAStackOfProducts) {
  constexpr int kSide = 23;
  constexpr int kBlock = kSide * kSide;
  const std::vector<int> stack{1, 1, 1, 530, 1, 1, 1, 530, 530, 530, 530, 1, 1, 1, 530};
  const std::vector<double> factors{2, -1, 0.5, 3, 4};
  const std::vector<double> values = counting<double>(2 * kBlock);
  std::vector<double> wanted = values;
  for (size_t entry = 0; entry < factors.size(); ++entry) {
    const int* at = &stack[3 * entry];
    for (int i = 0; i < kBlock * kSide; ++i) {
      const auto [row, col, k] = std::array{i % kSide, i / kSide % kSide, i / kBlock};
      wanted[at[2] - 1 + row + col * kSide] += factors[entry] *
                                               values[at[0] - 1 + row + k * kSide] *
                                               values[at[1] - 1 + col + k * kSide];
    }
  }
  const Kernel kernel({.file = SMMFORGE_SOURCE_DIR "/examples/scaled_stack.cu",
                       .name = "scaled_stack",
                       .sizes = {"M", "N", "K"},
                       .tunables = {{"WARPS", {2}}, {"DEPTH", {4}}, {"BULK", {1}}},
                       .launch = [](const auto& /*p*/) {
                         return Kernel::Geometry{1, 64, 2 * ((kBlock + 3) / 2 * 16)};
                       }});
  const DeviceVector<double> operands(*device, values);
  const DeviceVector<double> c(*device, values);
  kernel.launch(Context(SMMFORGE_BACKEND_CUDA), {kSide, kSide, kSide}, nullptr,
                DeviceVector<int>(*device, stack).get(),
                DeviceVector<double>(*device, factors).get(), 5, operands.get(), operands.get(),
                c.get());
  EXPECT_EQ(c.read(), wanted);
}

using StandInUserKernel = OnGpu;

TEST_F(StandInUserKernel, AsksTheCallbacksAndLoadsOnlyForItsFirstLaunch) {
  int asked = 0;
  Kernel::Description description = blur_description();
  description.legal = [&](const auto& /*p*/) { return ++asked > 0; };
  const Kernel blur(description);
  const Context context(SMMFORGE_BACKEND_CUDA);
  const DeviceVector<float> values(*device, counting<float>(14));
  const auto launch = [&] {
    blur.launch(context, {7}, nullptr, values.get(), values.get() + 7, 1.0F);
  };
  launch();
  const std::pair after_first(asked, STANDIN(standin_calls)("cuFuncGetAttribute"));
  launch();
  EXPECT_EQ(std::pair(asked, STANDIN(standin_calls)("cuFuncGetAttribute")), after_first);
  STANDIN(standin_fail_next)("cuLaunchKernelEx", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EXPECT_THAT(launch, fails_with("cannot launch blur"));
}

}  // namespace
}  // namespace smmforge::test
