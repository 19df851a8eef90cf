// Many random problems at once, and a long run. Only a GPU gets the full amounts.
#include <malloc.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <thread>

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/memory.hpp"
#include "runtime/core/jit/background.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/block_workloads.hpp"
#include "tuning/workloads/pencil_workload.hpp"
#include "tuning/workloads/product_workload.hpp"
#include "tuning/workloads/spmv_workload.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

constexpr int kThreads = 16;
constexpr int kKinds = 8;

template <class Work>
void on_every_thread(const Device& device, const Work& work) {
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([&, i] {
      device.bind();
      work(i);
    });
  }
}

// The seed decides the kind of work too, so that any eight in a row cover all.
class RandomWork {
 public:
  explicit RandomWork(int seed) : random_(seed), seed_(seed), type_(pick(kTypes)) {}

  bool is_ordered() const { return seed_ % (4 * kKinds) == kKinds && place() != Place::kCpu; }

  std::unique_ptr<Workload> make() {
    switch (seed_ % kKinds) {
      case 2:
        return mixed();
      case 3:
        return transposes();
      case 4:
        return seed_ % (4 * kKinds) == 4 ? norms() : product();
      case 5:
        return pencils();
      case 6:
        return spmv();
      case 7:
        return product();
      default:
        return stack();
    }
  }

  template <class Range>
  typename Range::value_type pick(const Range& values) {
    return values[random_.below(std::ssize(values))];
  }

 private:
  int up_to(int most) { return 1 + random_.below(most); }
  int amount(int most) { return up_to(place() == Place::kShim ? 1 + most / 30 : most); }
  int side() { return up_to(random_.chance(0.15) ? 100 : 33); }
  std::complex<double> scalar() {
    return {pick(std::array{1.0, 0.0, -0.5, 2.0}), is_complex(type_) ? random_.below(2) : 0.0};
  }

  std::unique_ptr<Workload> stack() {
    const std::array sides{side(), side(), side()};
    Stack made = awkward_stack(sides[0], sides[1], sides[2],
                               amount(type_ == Type::kF64 ? 900 : 300), type_, seed_);
    made.transpose_limit = random_.chance(0.5) ? smm::kAlwaysTransposed : smm::kNeverTransposed;
    if (is_ordered()) made.sum = smm::Sum::kOrdered;
    return std::make_unique<StackWorkload>(made, scalar());
  }

  std::unique_ptr<Workload> mixed() {
    const std::vector sizes{side(), side(), side()};
    Stack made = mixed_stack(sizes, 1e4 * amount(1000));
    made.type = type_;
    return std::make_unique<StackWorkload>(made, scalar());
  }

  std::unique_ptr<Workload> transposes() {
    const std::array sides{1 + side(), 1 + side()};
    std::vector<int> offsets(amount(300));
    for (int end = 0; int& offset : offsets)
      end = (offset = end + random_.below(3)) + sides[0] * sides[1];
    random_.shuffle(offsets);
    return std::make_unique<TransposeWorkload>(sides[0], sides[1], type_, offsets);
  }

  std::unique_ptr<Workload> norms() {
    std::vector<int> lengths(amount(2000));
    for (int& length : lengths) length = random_.below(600);
    return std::make_unique<NormsWorkload>(type_, lengths);
  }

  std::unique_ptr<Workload> pencils() {
    const pencil::Extent extent{3 + amount(90), 3 + amount(90), 3 + amount(40)};
    const int width = pick(std::array{8, 16, 24, 32, 64});
    const auto grid = pencil_grid(extent, width, static_cast<pencil::Order>(random_.below(2)),
                                  is_double(type_) ? Type::kF64 : Type::kF32);
    return std::make_unique<PencilWorkload>(pick(pencil_tasks()), grid);
  }

  std::unique_ptr<Workload> spmv() {
    const std::array grid{2 + amount(25), 2 + amount(25), 2 + amount(25)};
    const auto matrix = std::make_shared<SparseMatrix>(
        synthetic_matrix(grid, pick(kMatrixPatterns), is_complex(type_)));
    const std::array scalars{scalar(), scalar()};
    return std::make_unique<SpmvWorkload>(matrix, type_, scalars[0], scalars[1],
                                          pick(std::array{32, 1, 7, 64}));
  }

  std::unique_ptr<Workload> product() {
    const auto sizes = [&] {
      const std::vector two{up_to(40), up_to(40)};
      return repeated(random_.chance(0.7) ? std::vector{two[0]} : two, 1 + amount(40));
    };
    const double fill = pick(std::array{0.15, 0.5, 0.9});
    const ProductRecipe recipe{"",      sizes(),           sizes(),
                               sizes(), {fill, fill, 0.6}, random_.chance(0.3),
                               type_,   scalar(),          scalar()};
    return std::make_unique<ProductWorkload>(
        recipe, random_.chance(0.6) ? ops::RouteKind::kPatches
                                    : static_cast<ops::RouteKind>(random_.below(4)));
  }

  Random random_;
  int seed_;
  Type type_;
};

// In parts, which can have a process each: NVRTC 12.0 lets few of one's threads compile at once.
constexpr int kParts = 8;
struct ConformanceStressPart : OnDevice, testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Conformance, ConformanceStressPart, testing::Range(0, kParts));

TEST_P(ConformanceStressPart, RandomProblemsInRandomConfigurationsAreRight) {
  const int share = std::array{400, 2 * kKinds, 2000}.at(static_cast<int>(place())) / kParts;
  const int end = (GetParam() + 1) * share;
  std::atomic<int> next = end - share;
  on_every_thread(*device, [&](int /*thread*/) {
    for (int seed = 0; (seed = next++) < end;) {
      RandomWork work(seed);
      const std::unique_ptr<Workload> workload = work.make();
      const Variant variant{workload->problem(),
                            work.pick(legal_configs(workload->problem(), device->info()))};
      SCOPED_TRACE(text("seed {}: {} with {}", seed, describe(variant.problem),
                        spell_config(variant, device->info())));
      Settings own = settings;
      own.pinned = {variant};
      own.deterministic = work.is_ordered();
      try {
        OwnRunner runner(own, *device);
        runner.context().backend->prepare(variant.problem, runner.cuda_stream());
        EXPECT_LE(checked_error(runner, *workload).value(), workload->tolerance());
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
      }
    }
  });
}

using ConformanceStress = OnDevice;

struct Footprint {
  int64_t heap;
  int64_t resident;
  int64_t device;

  static Footprint now(const Device& device) {
    device.synchronize();
    malloc_trim(0);
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    const MemoryInfo memory = device.memory();
#if __GLIBC_PREREQ(2, 33)
    const auto heap = mallinfo2();
#else
    const auto heap = mallinfo();
#endif
    return {static_cast<int64_t>(heap.uordblks + heap.hblkhd), pages * sysconf(_SC_PAGESIZE),
            device.info().is_cpu() ? 0 : static_cast<int64_t>(memory.total - memory.free)};
  }
};

// The pinned pages are as many as were ever in flight at once, which is up to chance.
void pin_all_pages() {
  for (const size_t bytes : {size_t{1}, SIZE_MAX}) {
    Pages& pages = pages_for(bytes, ContextScope(nullptr));
    std::vector<Pages::Page> taken(Pages::kMostInFlight + 2 * kThreads);
    for (Pages::Page& page : taken)
      std::memset((page = pages.take()).memory, 0, pages.page_bytes());
    for (const Pages::Page& page : taken) pages.give_back(page);
  }
}

// It needs the GPU to itself. Each round makes and drops a stream, matrices and plans.
TEST_F(ConformanceStress, SoakWithSixteenThreadsDoesNotGrow) {
  const std::chrono::duration<double> length(place() == Place::kGpu ? 180 : 1.5);
  // Otherwise each thread's arena keeps megabytes of freed memory that malloc_trim leaves alone.
  ASSERT_EQ(mallopt(M_TRIM_THRESHOLD, 0), 1);
  ASSERT_EQ(mallopt(M_TOP_PAD, 0), 1);
  smmforge_context context(settings);
  std::atomic<int64_t> calls = 0;
  const auto soak = [&](std::chrono::duration<double> time) {
    const auto end = std::chrono::steady_clock::now() + time;
    on_every_thread(*device, [&](int thread) {
      do {
        const std::unique_ptr<Workload> workload =
            RandomWork(place() == Place::kShim ? thread % 3 + 5 : thread).make();
        const OwnRunner memory(Settings{.backend = settings.backend, .shipped_params = false},
                               *device);
        const Operands operands(memory, *workload);
        workload->call(context, operands.at(0), memory.cuda_stream());
        EXPECT_LE(workload->error(operands.read_outputs()), workload->tolerance());
        for (int i = 0; i < (place() == Place::kGpu ? 100 : 0); ++i, ++calls)
          workload->call(context, operands.at(0), memory.cuda_stream());
        memory.synchronize();
      } while (++calls, std::chrono::steady_clock::now() < end);
    });
    return Footprint::now(*device);
  };
  soak({});  // which compiles
  await_background(std::chrono::minutes(5));
  if (place() == Place::kGpu) pin_all_pages();
  const Footprint before = soak(length / 18);
  const Footprint after = soak(length);
  std::printf("%ld calls; heap %ld to %ld, resident %ld to %ld, device %ld to %ld bytes\n",
              calls.load(), before.heap, after.heap, before.resident, after.resident, before.device,
              after.device);
  EXPECT_LE(after.heap, before.heap + (1 << 20));
  EXPECT_LE(after.resident, before.resident + (4 << 20));
  EXPECT_LE(after.device, before.device);
}

}  // namespace
}  // namespace smmforge::test
