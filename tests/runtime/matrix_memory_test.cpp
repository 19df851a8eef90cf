// Matrices when memory runs out, on the host and on the GPU.
#include "generator/core/error.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/ops/product/routes.hpp"
#include "tests/support/allocation_faults.hpp"
#include "tests/support/matrix_cases.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"

namespace smmforge::test {
namespace {

// A whole use of the library, which frees what it makes and allocates nothing itself.
class MatrixJob {
 public:
  // It gives the trace, or NaN after a failure.
  template <class Call>
  smmforge_status operator()(smmforge_context* context, const Call& operation) {
    static constexpr std::array<int32_t, 3> kSizes{2, 1, 2};
    std::array<int32_t, 4> starts{0, 2, 3, 4};
    std::array<int32_t, 4> columns{0, 2, 1, 2};
    std::array<double, 13> values{1, 0, 0, -1, 0x1p-4, 0, 0, 0, 1, -1, 0, 0, 1};
    const smmforge_matrix_shape shape{sizeof shape, SMMFORGE_F64, SMMFORGE_SYMMETRIC, 3, 3,
                                      kSizes.data()};
    const smmforge_block_csr csr{sizeof csr, starts.data(), columns.data(), nullptr, values.data()};
    smmforge_matrix* a = nullptr;
    smmforge_matrix* result = nullptr;
    trace_ = {NAN, NAN};
    smmforge_status status = smmforge_matrix_from_blocks(context, &shape, &csr, nullptr, &a);
    if (status == SMMFORGE_OK) status = operation(a, &result);
    if (status == SMMFORGE_OK) status = smmforge_matrix_trace(result, trace_.data());
    smmforge_matrix_destroy(result);
    smmforge_matrix_destroy(a);
    return status;
  }

  double trace() const { return trace_[0]; }

 private:
  std::array<double, 2> trace_{};
};

struct MatrixOperation {
  const char* name;
  smmforge_status (*call)(const smmforge_matrix* a, smmforge_matrix** result);
  double trace;
};

template <int Route>
smmforge_status filtered_square(const smmforge_matrix* a, smmforge_matrix** result) {
  const double beta = 2;
  const smmforge_multiply_options options{
      .struct_size = sizeof options, .beta = &beta, .filter = 1e-4, .route = Route};
  return smmforge_matrix_multiply(a, a, a, &options, result, nullptr);
}

smmforge_status rough_sign(const smmforge_matrix* a, smmforge_matrix** result) {
  const smmforge_solver_options options{sizeof options, 1e-2};
  return smmforge_matrix_sign(a, &options, result, nullptr);
}

const std::array kOperations{
    MatrixOperation{"product", filtered_square<SMMFORGE_ROUTE_BEST>, 7 + 0x1p-7},
    MatrixOperation{"patches", filtered_square<SMMFORGE_ROUTE_PATCHES>, 7 + 0x1p-7},
    MatrixOperation{"sign", rough_sign, 1}};

// Each run has a context of its own, so nothing that an earlier one planned is remembered.
smmforge_status run_fresh(const MatrixOperation& operation) {
  smmforge_context* context = nullptr;
  smmforge_status status = smmforge_create(nullptr, &context);
  MatrixJob job;
  if (status == SMMFORGE_OK) status = job(context, operation.call);
  smmforge_destroy(context);
  return status == SMMFORGE_OK && !(std::abs(job.trace() - operation.trace) < 1e-3)
             ? SMMFORGE_INTERNAL_ERROR
             : status;
}

TEST(HostMemory, MayRunOutAnywhereInAProductOrASolver) {
  for (const MatrixOperation& operation : {kOperations[0], kOperations[2]})
    EXPECT_GT(expect_clean_failures([&] { return run_fresh(operation); }), 50) << operation.name;
}

TEST(HostMemory, MayRunOutOnAThreadOfThePool) {
  ThreadPool pool(3);
  for (const int failing : {0, 2}) {
    std::atomic<int> ended = 0;
    EXPECT_THROW(pool.run(3,
                          [&](int part, int /*parts*/) {
                            if (part == failing) throw std::bad_alloc();
                            ++ended;
                          }),
                 std::bad_alloc);
    EXPECT_EQ(ended, 2);
  }
}

struct StandInMatrixMemory : OnDevice {
  void SetUp() override {
    OnDevice::SetUp();
    setenv("SMMFORGE_JIT", "off", 1);
    setenv("SMMFORGE_SHIPPED_PARAMS", "0", 1);
  }

  void TearDown() override {
    spares_allocations = nullptr;
    STANDIN(standin_set_memory)(memory);
    fail_allocations(0, 0);
  }

  static void fail_allocations(int spared, int times) {
    STANDIN(standin_fail_later)("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY, spared, times);
  }

  static int allocations() { return STANDIN(standin_calls)("cuMemAllocFromPoolAsync"); }
  static size_t used(size_t* peak = nullptr) { return STANDIN(standin_used)(peak); }

  const size_t memory = 256 << 20;
};

TEST_F(StandInMatrixMemory, EachAllocationOnTheGpuMayFail) {
  const size_t before = used();
  for (const MatrixOperation& operation : kOperations) {
    const int first = allocations();
    ASSERT_EQ(run_fresh(operation), SMMFORGE_OK) << smmforge_last_error();
    const int count = allocations() - first;
    int refused = 0;
    for (int spared = 0; spared < count && !HasFailure(); ++spared) {
      for (const int times : {1, INT32_MAX}) {
        SCOPED_TRACE(text("{}: {} fail after {}", operation.name, times, spared));
        fail_allocations(spared, times);
        if (const smmforge_status status = run_fresh(operation); status != SMMFORGE_OK) {
          ++refused;
          EXPECT_EQ(status, SMMFORGE_OUT_OF_MEMORY);
          EXPECT_THAT(smmforge_last_error(), testing::HasSubstr("bytes of GPU memory"));
        }
        EXPECT_EQ(used(), before);
      }
    }
    fail_allocations(0, 0);
    EXPECT_GT(refused, count / 2);
    EXPECT_EQ(run_fresh(operation), SMMFORGE_OK);
  }
}

TEST_F(StandInMatrixMemory, EachAllocationOnTheHostMayFail) {
  spares_allocations = STANDIN(standin_is_inside);
  const Context context;
  MatrixJob job;
  auto* const used_when_idle = STANDIN(standin_used);
  ASSERT_EQ(job(context.get(), kOperations[1].call), SMMFORGE_OK);
  // A compile in the background would count as a leak.
  for (const Problem& problem : ops::product::common_problems(Type::kF64, true))
    context.get()->backend->prepare(problem, nullptr);
  await_background();
  const size_t before = used_when_idle(nullptr);
  const auto call = [&] {
    const smmforge_status status = job(context.get(), kOperations[1].call);
    return used_when_idle(nullptr) <= before ? status : SMMFORGE_INTERNAL_ERROR;
  };
  EXPECT_GT(expect_clean_failures(call), 20);
}

TEST_F(StandInMatrixMemory, AProductRunsInPartsOrIsRefusedAndLeavesItsOperandsWhole) {
  const Context context;
  MatrixCases cases(context, *device, 1);
  const std::vector<int> side(3, 23);
  const std::vector<int> depth(32, 23);
  const model::Matrix a = cases.matrix(Type::kF64, SMMFORGE_GENERAL, side, depth, 0.9);
  const model::Matrix b = cases.matrix(Type::kF64, SMMFORGE_GENERAL, depth, side, 0.9);
  const model::Matrix c = cases.matrix(Type::kF64, SMMFORGE_GENERAL, side, side, 0.5);
  const std::array on{cases.upload(a), cases.upload(b), cases.upload(c)};
  model::Product product{.alpha = 0.5, .beta = -2, .c = &c};
  product.options.route = SMMFORGE_ROUTE_PATCHES;
  const model::Matrix expected = model::multiply(a, b, product).matrix;
  const size_t operands = used();

  STANDIN(standin_set_memory)(operands + 2000);
  EXPECT_THAT([&] { multiplied(on[0], on[1], on[2], product); }, fails_with("bytes of GPU memory"));
  size_t peak = 0;
  for (const int share : {1, 2}) {
    STANDIN(standin_set_memory)(share == 1 ? memory : operands + (peak - operands) / share);
    smmforge_multiply_report report{sizeof report};
    const MatrixHandle result = multiplied(on[0], on[1], on[2], product, &report);
    used(&peak);
    STANDIN(standin_set_memory)(memory);
    EXPECT_EQ(report.parts > 1, share > 1) << report.parts << " on route " << report.route;
    EXPECT_EQ(difference(cases.download(result), expected), "");
  }
  EXPECT_EQ(difference(cases.download(on[0]), a) + difference(cases.download(on[1]), b) +
                difference(cases.download(on[2]), c),
            "");
}

}  // namespace
}  // namespace smmforge::test
