// smmforge-hll: SpMV beside cuSPARSE's CSR and sliced ELL, and the time of a conversion.
#include <cusparse.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "generator/core/error.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/spmv_workload.hpp"

namespace smmforge {
namespace {

void must(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(Code::kDeviceError, "cuSPARSE: {}", cusparseGetErrorString(status));
}

class Comparison {
 public:
  Comparison(OwnRunner& runner, const std::shared_ptr<const SparseMatrix>& matrix, Type type)
      : runner_(runner),
        matrix_(*matrix),
        workload_(matrix, type),
        operands_(runner, workload_),
        coo_(workload_.coo()) {
    must(cusparseCreate(&handle_));
    must(cusparseSetStream(handle_, static_cast<cudaStream_t>(runner.cuda_stream())));
  }
  Comparison(const Comparison&) = delete;
  ~Comparison() { cusparseDestroy(handle_); }

  void print(double copy_rate) {
    const double own = checked_seconds([&] { runner_.run(workload_, operands_.at(0)); });
    const ops::CooEntries sorted = on_device(coo_);
    const double sorted_seconds = conversion_seconds(sorted);
    const auto [csr, sliced] = cusparse_seconds(sorted);
    std::printf("%-22s %-4s %9ld %7.1f %6.1f%% %7.1f %7.1f %8.0f %5.1f", matrix_.name.c_str(),
                name_of(workload_.type()).data(), coo_.count, own * 1e6,
                workload_.bytes() / own / copy_rate * 100, csr * 1e6, sliced * 1e6,
                sorted_seconds * 1e6, sorted_seconds / own);
    if (workload_.type() == Type::kF64) print_shuffled();
    std::puts("");
  }

 private:
  template <class T>
  T* upload(const T* host, size_t count, size_t bytes = sizeof(T)) {
    void* copy = kept_.emplace_back(runner_.allocate(count * bytes + 1), Release{&runner_}).get();
    if (host != nullptr) runner_.copy(Direction::kToDevice, copy, host, count * bytes);
    runner_.synchronize();
    return static_cast<T*>(copy);
  }

  char* upload_values(const void* host, size_t count) {
    return upload(static_cast<const char*>(host), count, size_of(workload_.type()));
  }

  ops::CooEntries on_device(ops::CooEntries coo) {
    coo.row_indices = upload(coo.row_indices, coo.count);
    coo.col_indices = upload(coo.col_indices, coo.count);
    coo.values = upload_values(coo.values, coo.count);
    coo.on_host = false;
    return coo;
  }

  double checked_seconds(const std::function<void()>& call) {
    operands_.reset_outputs();
    call();
    if (workload_.error(operands_.read_outputs()) > workload_.tolerance())
      fail(Code::kInternal, "a result is wrong");
    return wall_seconds(
        runner_, [&](int /*repetition*/) { call(); }, 0.01);
  }

  double conversion_seconds(const ops::CooEntries& coo) {
    return wall_seconds(
        runner_,
        [&](int /*repetition*/) {
          const ops::HllMatrix hll(runner_.context(), coo, runner_.cuda_stream());
        },
        0);
  }

  // The faster of the algorithms.
  double product_seconds(cusparseSpMatDescr_t a,
                         std::initializer_list<cusparseSpMVAlg_t> algorithms) {
    const std::complex<double> one = 1;
    const std::complex<double> zero = 0;
    cusparseDnVecDescr_t x = nullptr;
    cusparseDnVecDescr_t y = nullptr;
    must(cusparseCreateDnVec(&x, coo_.cols, operands_.at(0)[0], data_type()));
    must(cusparseCreateDnVec(&y, coo_.rows, operands_.at(0)[1], data_type()));
    double best = HUGE_VAL;
    for (const cusparseSpMVAlg_t algorithm : algorithms) {
      const auto call = [&](auto function, auto last) {
        must(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, x, &zero, y, data_type(),
                      algorithm, last));
      };
      size_t bytes = 0;
      call(cusparseSpMV_bufferSize, &bytes);
      void* work = upload<char>(nullptr, bytes);
      best = std::min(best, checked_seconds([&] { call(cusparseSpMV, work); }));
    }
    cusparseDestroyDnVec(x);
    cusparseDestroyDnVec(y);
    cusparseDestroySpMat(a);
    return best;
  }

  // Sliced ELL is HLL with columns from 0, and -1 in the padding.
  std::pair<double, double> cusparse_seconds(const ops::CooEntries& sorted) {
    const ops::HllMatrix hll(runner_.context(), sorted, runner_.cuda_stream());
    const int64_t slots = hll.slots();
    std::vector<int> starts(coo_.rows + 1);
    std::vector<int> offsets(hll.hacks() + 1);
    std::vector<int> columns(slots, -1);
    const Array values(Role::kInput, slots * size_of(workload_.type()));
    hll.read(runner_.context(),
             {.row_starts = starts.data(), .hack_offsets = offsets.data(), .values = values.data()},
             runner_.cuda_stream());
    for (int e = 0; e < coo_.count; ++e) {
      const int row = coo_.row_indices[e];
      columns[offsets[row / 32] + (e - starts[row]) * 32 + row % 32] = coo_.col_indices[e];
    }
    cusparseSpMatDescr_t csr = nullptr;
    cusparseSpMatDescr_t sliced = nullptr;
    must(cusparseCreateCsr(
        &csr, coo_.rows, coo_.cols, coo_.count, upload(starts.data(), starts.size()),
        const_cast<int*>(sorted.col_indices), const_cast<void*>(sorted.values), CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type()));
    must(cusparseCreateSlicedEll(&sliced, coo_.rows, coo_.cols, coo_.count, slots, 32,
                                 upload(offsets.data(), offsets.size()),
                                 upload(columns.data(), slots), upload_values(values.data(), slots),
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 data_type()));
    return {product_seconds(csr, {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}),
            product_seconds(sliced, {CUSPARSE_SPMV_SELL_ALG1})};
  }

  // The host's time is that of std::sort alone.
  void print_shuffled() {
    std::vector<std::pair<int64_t, double>> entries(coo_.count);
    for (int e = 0; e < coo_.count; ++e)
      entries[e] = {int64_t{coo_.row_indices[e]} << 32 | coo_.col_indices[e],
                    matrix_.values[e].real()};
    Random(1).shuffle(entries);
    SparseMatrix shuffled{"", matrix_.rows, matrix_.cols};
    for (const auto& [key, value] : entries)
      shuffled.add(static_cast<int>(key >> 32), static_cast<int>(key), value);
    const Array values = shuffled.values_as(Type::kF64);
    const ops::CooEntries on_host = shuffled.view(Type::kF64, values);
    const double sorting = seconds_of(
        [&] { std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; }); });
    std::printf(" %9.1f %9.1f %9.0f", conversion_seconds(on_device(on_host)) * 1e3,
                conversion_seconds(on_host) * 1e3, sorting * 1e3);
  }

  cudaDataType data_type() const { return is_complex(workload_.type()) ? CUDA_C_64F : CUDA_R_64F; }

  OwnRunner& runner_;
  const SparseMatrix& matrix_;
  SpmvWorkload workload_;
  Operands operands_;
  ops::CooEntries coo_;
  cusparseHandle_t handle_ = nullptr;
  std::vector<Allocation> kept_;
};

}  // namespace
}  // namespace smmforge

int main() try {
  using namespace smmforge;
  const Settings settings = gpu_settings();
  const auto device = open_gpu(0);
  const double copy_rate = Limits(settings, *device).bytes_per_second();
  OwnRunner runner(settings, *device);
  std::printf("%s copies %.0f GB/s\n", device->info().name.c_str(), copy_rate * 1e-9);
  std::puts(
      "                                      SpMV, us                         sorted COO   "
      "shuffled COO, ms");
  std::puts(
      "matrix                 type   entries    ours of copy     CSR  sliced       us SpMVs on "
      "device from host host sort");
  for (const auto& [side, pattern] :
       {std::pair{144, "7-point"}, {92, "27-point"}, {140, "irregular"}}) {
    for (const Type type : {Type::kF64, Type::kC128}) {
      Comparison(runner,
                 std::make_shared<SparseMatrix>(
                     synthetic_matrix({side, side, side}, pattern, is_complex(type))),
                 type)
          .print(copy_rate);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
