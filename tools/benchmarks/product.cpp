// smmforge-product INPUT[@PATTERN]...: planned products, by the route chosen and by each one,
// beside a dense product in cuBLAS. Inputs and patterns are those of `bench --family product`. A
// type such as f32 among them holds for those that follow.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>

#include "generator/core/words.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/product_cases.hpp"
#include "tuning/workloads/product_workload.hpp"

namespace smmforge {
namespace {

void must(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(Code::kDeviceError, "cuBLAS: {}", cublasGetStatusString(status));
}

class Comparison {
 public:
  Comparison(OwnRunner& runner, const ProductRecipe& recipe)
      : runner_(runner),
        stream_(runner.cuda_stream()),
        recipe_(recipe),
        workload_(recipe),
        operands_(runner, workload_) {
    operands_.replicate();
  }

  void print() {
    using enum ops::RouteKind;
    const ops::PlannedProduct best = plan(kBest);
    const double own = run_seconds(best);
    std::printf("%-24s %-7s %8.3f %7.1f", recipe_.name.c_str(),
                std::array{"", "patches", "stacks", "dense"}.at(static_cast<int>(best.route())),
                own * 1e3, workload_.flops() / own * 1e-12);
    const bool fits = dense_bytes() <= runner_.free_bytes() / 16;
    for (const double seconds :
         {run_seconds(plan(kPatches)), run_seconds(plan(kStacks)),
          fits ? run_seconds(plan(kDense)) : NAN, fits ? dense_seconds() : NAN,
          fits ? copying_seconds() : NAN, whole_seconds(false), whole_seconds(true)}) {
      std::printf(" %8.3f", seconds * 1e3);
    }
    std::printf(" %7.0f\n", static_cast<double>(best.bytes() + best.workspace_bytes()) * 1e-6);
    std::fflush(stdout);
  }

 private:
  ops::PlannedProduct plan(ops::RouteKind route) {
    return workload_.plan(runner_.context(), route, stream_);
  }

  Allocation allocate(size_t bytes) { return {runner_.allocate(bytes + 1), Release{&runner_}}; }

  double run_seconds(const ops::PlannedProduct& plan) {
    const Allocation workspace = allocate(plan.workspace_bytes());
    const auto run = [&](Pointers arrays) {
      workload_.run(runner_.context(), plan, arrays, workspace.get(), stream_);
    };
    return checked_seconds(workload_, operands_, stream_, run, workload_.flops() > 3e10 ? 2 : 12);
  }

  // Of the largest of the three.
  size_t dense_bytes() const {
    const auto [m, n, k] = std::array{side_of(recipe_.row_sizes), side_of(recipe_.col_sizes),
                                      side_of(recipe_.depth_sizes)};
    return static_cast<size_t>(std::max({m * k, k * n, m * n})) * size_of(recipe_.type);
  }

  // Of random dense matrices with the same sides.
  double dense_seconds() {
    const auto m = static_cast<int64_t>(side_of(recipe_.row_sizes));
    const auto n = static_cast<int64_t>(side_of(recipe_.col_sizes));
    const auto k = static_cast<int64_t>(side_of(recipe_.depth_sizes));
    const size_t bytes = dense_bytes();
    const std::array dense{allocate(bytes), allocate(bytes), allocate(bytes)};
    for (const Allocation& matrix : dense) {
      for (size_t done = 0, piece = workload_.arrays()[0].bytes(); done < bytes; done += piece) {
        runner_.copy(Direction::kWithinDevice, static_cast<char*>(matrix.get()) + done,
                     operands_.at(0)[0], std::min(piece, bytes - done));
      }
    }
    cublasHandle_t handle = nullptr;
    must(cublasCreate(&handle));
    const std::unique_ptr<cublasContext, cublasStatus_t (*)(cublasHandle_t)> owner(handle,
                                                                                   cublasDestroy);
    must(cublasSetStream(handle, static_cast<cudaStream_t>(stream_)));
    const cudaDataType type = std::array{CUDA_R_64F, CUDA_R_32F, CUDA_C_32F, CUDA_C_64F}.at(
        static_cast<int>(recipe_.type));
    const Repetition multiply = [&](int /*repetition*/) {
      must(cublasGemmEx_64(
          handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, Scalar(recipe_.alpha, recipe_.type).get(),
          dense[0].get(), type, m, dense[1].get(), type, k,
          Scalar(recipe_.beta, recipe_.type).get(), dense[2].get(), type, m,
          is_double(recipe_.type) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    };
    multiply(0);
    return wall_seconds(runner_, multiply, 0.01, 3);
  }

  // Of those three, within the device.
  double copying_seconds() {
    const double m = side_of(recipe_.row_sizes);
    const double n = side_of(recipe_.col_sizes);
    const double k = side_of(recipe_.depth_sizes);
    const std::array sizes{m * k, k * n, m * n};
    std::vector<Allocation> arrays;
    while (arrays.size() < 2 * sizes.size()) arrays.push_back(allocate(dense_bytes()));
    const Repetition copy = [&](int /*repetition*/) {
      for (size_t i = 0; i < sizes.size(); ++i) {
        runner_.copy(Direction::kWithinDevice, arrays[2 * i].get(), arrays[2 * i + 1].get(),
                     static_cast<size_t>(sizes.at(i)) * size_of(recipe_.type));
      }
    };
    return wall_seconds(runner_, copy, 0.01, 3);
  }

  // A new plan and one run, by the wall clock: the best of five. Copies are from pinned memory.
  double whole_seconds(bool with_copies) {
    std::vector<Array> host;
    for (const Array& array : with_copies ? workload_.arrays() : std::span<const Array>()) {
      std::memcpy(host.emplace_back(runner_.pinned(array.bytes())).data(), array.data(),
                  array.bytes());
    }
    const Pointers arrays = operands_.at(0);
    double best = HUGE_VAL;
    for (int repetition = 0; repetition < 5; ++repetition) {
      std::optional<ops::PlannedProduct> made;
      best = std::min(
          best, seconds_of([&] {
            for (size_t i = 0; i < host.size(); ++i)
              runner_.copy(Direction::kToDevice, arrays[i], host[i].data(), host[i].bytes());
            made = plan(ops::RouteKind::kBest);
            workload_.run(runner_.context(), *made, arrays, nullptr, stream_);
            if (with_copies)
              runner_.copy(Direction::kToHost, host[2].data(), arrays[2], host[2].bytes());
            runner_.synchronize();
          }));
    }
    return best;
  }

  OwnRunner& runner_;
  Stream stream_;
  const ProductRecipe& recipe_;
  ProductWorkload workload_;
  Operands operands_;
};

}  // namespace
}  // namespace smmforge

int main(int argc, char** argv) try {
  using namespace smmforge;
  const auto device = open_gpu(0);
  OwnRunner runner(gpu_settings(), *device);
  std::printf("%s; times in ms\n%-24s %-7s %8s %7s %8s %8s %8s %8s %8s %8s %8s %7s\n",
              device->info().name.c_str(), "product", "route", "run", "TFLOP/s", "patches",
              "stacks", "dense", "cuBLAS", "3 copies", "+ plan", "+ copies", "MB");
  CaseOptions options;
  for (const std::string argument : std::span(argv + 1, argc - 1)) {
    const size_t at = argument.find('@');
    if (const auto type = index_of(argument, kTypeNames)) {
      options.type = static_cast<Type>(*type);
      continue;
    }
    options.patterns.clear();
    if (at != std::string::npos) options.patterns = {argument.substr(at + 1)};
    for (const ProductRecipe& recipe :
         product_recipes(read_input(argument.substr(0, at)), options)) {
      Comparison(runner, recipe).print();
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
