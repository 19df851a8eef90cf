// Planned products through the C++ API, against plain loops over dense matrices.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "runtime/backends/cuda/driver.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/timing/timer.hpp"
#include "tuning/workloads/product_workload.hpp"

namespace smmforge::test {
namespace {

using Wide = std::complex<double>;

constexpr std::array kRouteNames{"Best", "Patches", "Stacks", "Dense"};

// A block matrix, and the same matrix with every element in its place.
template <class T>
struct PlanOperand {
  BlockPattern pattern;
  std::vector<T> values = {};

  // Calls visit(row, column, offset) for each element.
  template <class Visit>
  void each_element(const Visit& visit) const {
    const auto before = [](const std::vector<int>& sizes, int line) {
      return std::accumulate(sizes.begin(), sizes.begin() + line, 0);
    };
    for (int row = 0; row < std::ssize(pattern.row_sizes); ++row) {
      for (int at = pattern.row_starts[row]; at < pattern.row_starts[row + 1]; ++at) {
        const int m = pattern.row_sizes[row];
        const int top = before(pattern.row_sizes, row);
        const int left = before(pattern.col_sizes, pattern.columns[at]);
        for (int e = 0; e < m * pattern.col_sizes[pattern.columns[at]]; ++e)
          visit(top + e % m, left + e / m, pattern.offsets[at] + e);
      }
    }
  }

  void fill(Random& random) {
    each_element([&](int /*row*/, int /*col*/, size_t offset) {
      values.resize(std::max(values.size(), offset + 1), T(77));
      values[offset] = T(random.below(9) - 4);
      if constexpr (!std::is_floating_point_v<T>) values[offset].imag(random.below(9) - 4);
    });
  }

  std::vector<std::vector<Wide>> dense() const {
    const auto side = [](const std::vector<int>& sizes) {
      return std::accumulate(sizes.begin(), sizes.end(), 0);
    };
    std::vector all(side(pattern.row_sizes), std::vector<Wide>(side(pattern.col_sizes)));
    each_element([&](int row, int col, int offset) { all[row][col] = values[offset]; });
    return all;
  }
};

// Every third row is empty, columns are shuffled, and blocks have odd gaps between them.
BlockPattern ragged_pattern(const std::vector<int>& rows, const std::vector<int>& cols,
                            Random& random) {
  BlockPattern pattern{rows, cols, {0}};
  for (int row = 0, end = 0; row < std::ssize(rows); ++row) {
    std::vector<int> order(row % 3 == 1 ? 0 : cols.size());
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    for (const int col : order) {
      if (!random.chance(0.6)) continue;
      pattern.columns.push_back(col);
      pattern.offsets.push_back(end);
      end += rows[row] * cols[col] + random.below(4);
    }
    pattern.row_starts.push_back(static_cast<int>(pattern.columns.size()));
  }
  return pattern;
}

struct ConformancePlan : OnDevice, testing::WithParamInterface<smmforge_route> {
  static ops::RouteKind route() { return static_cast<ops::RouteKind>(GetParam()); }

  // The values are small whole numbers, so every type must give the exact result.
  template <class T>
  void expect_dense_product(const std::vector<int>& m, const std::vector<int>& n,
                            const std::vector<int>& k) {
    Random random(m.size());
    const Context context;
    PlanOperand<T> a{ragged_pattern(m, k, random)};
    PlanOperand<T> b{ragged_pattern(k, n, random)};
    for (const bool keep : {false, true}) {
      PlanOperand<T> c{ragged_pattern(m, n, random)};
      const Plan<T> plan(context, a.pattern, b.pattern,
                         {.c = keep ? &c.pattern : nullptr, .route = GetParam()});
      EXPECT_EQ(plan.info().route, place() == Place::kCpu && GetParam() == SMMFORGE_ROUTE_PATCHES
                                       ? SMMFORGE_ROUTE_STACKS
                                       : GetParam());
      if (!keep) c.pattern = plan.result();
      for (const T beta : keep ? std::vector{T(-3), T(1)} : std::vector{T(0)}) {
        for (PlanOperand<T>* each : {&a, &b, &c}) each->fill(random);
        const auto [left, right] = std::array{a.dense(), b.dense()};
        const auto product = [&, &x = left, &y = right](int row, int col) {
          Wide sum = 0;
          for (size_t l = 0; l < y.size(); ++l) sum += x[row][l] * y[l][col];
          return sum;
        };
        std::vector<Wide> expected(c.values.begin(), c.values.end());
        c.each_element([&](int row, int col, int at) {
          expected[at] = 2.0 * product(row, col) + Wide(beta) * expected[at];
        });
        if (beta == T(0)) std::ranges::fill(c.values, T(NAN));
        const DeviceVector<T> on_a(*device, a.values), on_b(*device, b.values),
            on_c(*device, c.values);
        plan.run(T(2), on_a.get(), on_b.get(), beta, on_c.get());
        c.values = on_c.read();
        EXPECT_TRUE(std::ranges::equal(c.values, expected, {}, [](T value) { return Wide(value); }))
            << "beta " << beta;
        if (keep) continue;
        const auto whole = c.dense();
        for (int e = 0; e < std::ssize(whole) * std::ssize(whole[0]); e += 7) {
          const auto [col, row] = std::div(e, static_cast<int>(whole.size()));
          ASSERT_EQ(whole[row][col], 2.0 * product(row, col)) << "the pattern lacks a block";
        }
      }
    }
  }

  ProductRecipe recipe(const std::vector<int>& sizes, size_t side, size_t depth,
                       double fill) const {
    return {"",
            repeated(sizes, side),
            repeated(sizes, side),
            repeated(sizes, depth),
            {fill, fill, fill}};
  }
};

TEST_P(ConformancePlan, MixedSizesMatchADenseProduct) {
  expect_dense_product<double>({5, 13, 0, 8, 1, 16, 9}, {23, 17, 3, 3, 0, 21},
                               {4, 0, 13, 5, 35, 1, 2});
}

TEST_P(ConformancePlan, LargeBlocksMatchADenseProduct) {
  expect_dense_product<double>({64, 32, 57}, {72, 24, 47}, {70, 33, 40, 8});
}

TEST_P(ConformancePlan, OtherTypesMatchADenseProduct) {
  expect_dense_product<float>({9, 13, 16, 11}, {17, 23, 20, 19}, {5, 13, 6, 9});
  expect_dense_product<std::complex<float>>({5, 5, 5, 5}, {9, 9, 9}, {7, 7, 7, 7, 7});
  expect_dense_product<std::complex<double>>({32, 13, 30, 9}, {23, 17, 22}, {26, 3, 9});
}

TEST_P(ConformancePlan, ComplexScalars) {
  ProductRecipe complex = recipe({6}, 7, 9, 0.5);
  complex.type = Type::kC128;
  complex.alpha = {0.5, -2};
  complex.beta = {1, 3};
  EXPECT_TRUE(is_right(ProductWorkload(complex, route())));
}

TEST_P(ConformancePlan, LongSumsGiveTheSameBitsOnEveryRunAndInAGraph) {
  ProductRecipe tall = recipe({7}, 3, 1500, 0.7);
  tall.beta = 0.5;
  const ProductWorkload workload(tall, route());
  std::vector<std::vector<std::byte>> results;
  for (const int threads : {1, 3}) {
    settings.threads = threads;
    OwnRunner runner(settings, *device);
    const auto plan = workload.plan(runner.context(), route(), runner.cuda_stream());
    const Operands operands(runner, workload);
    const Repetition run = [&](int) {
      workload.run(runner.context(), plan, operands.at(0), nullptr, runner.cuda_stream());
    };
    if (threads == 1 || place() == Place::kCpu) {
      run(0);
      EXPECT_LE(workload.error(operands.read_outputs()), workload.tolerance());
      run(1);
    } else {
      graph_seconds(runner.cuda_stream(), run, 1, 1);  // replays it twice
    }
    const auto bytes = operands.read_outputs()[0].as<std::byte>();
    results.emplace_back(bytes.begin(), bytes.end());
  }
  EXPECT_EQ(results[0], results[1]);
}

TEST_P(ConformancePlan, FullMatricesOfOddSidesIgnoreWhatTheWorkspaceHeld) {
  const ProductWorkload workload(recipe({7}, 3, 5, 1), route());
  OwnRunner runner(settings, *device);
  const auto plan = workload.plan(runner.context(), route(), runner.cuda_stream());
  const Operands operands(runner, workload);
  const DeviceVector workspace(
      *device, std::vector<std::complex<double>>(plan.workspace_bytes() / 16, {NAN, NAN}));
  workload.run(runner.context(), plan, operands.at(0), workspace.get(), runner.cuda_stream());
  EXPECT_LE(workload.error(operands.read_outputs()), workload.tolerance());
}

// Row 0 of A has two blocks, so its limit is a half of the threshold. Row 1 has one.
TEST_P(ConformancePlan, FilterSkipsSmallProductsOfEachRunsValues) {
  const Context context;
  const BlockPattern a{{1, 1}, {1, 1}, {0, 2, 3}, {0, 1, 0}};
  const BlockPattern b{{1, 1}, {1, 1}, {0, 2, 4}, {0, 1, 0, 1}};
  const Plan<double> plan(context, a, b, {.filter = 8, .route = GetParam()});
  const auto product = [&](const std::vector<double>& a_values,
                           const std::vector<double>& b_values) {
    const DeviceVector<double> on_a(*device, a_values), on_b(*device, b_values),
        on_c(*device, {100, 100, 100, 100});
    plan.run(1, on_a.get(), on_b.get(), 1, on_c.get());
    return on_c.read();
  };
  EXPECT_THAT(product({2, -1, 2}, {2, 4, 3, 5}), testing::ElementsAre(104, 103, 100, 108));
  EXPECT_THAT(product({1, 1, 1}, {1, 1, 1, 1}), testing::Each(100));
  EXPECT_THAT(product({0, 0, NAN}, {0, 1, 0, 0}),
              testing::ElementsAre(100, 100, testing::IsNan(), testing::IsNan()));
}

TEST_P(ConformancePlan, FilterHoldsOverTheWholeRangeAndAnAlphaOfZeroReadsNothing) {
  const Context context;
  const BlockPattern one{{1}, {1}, {0, 1}, {0}};
  const auto product = [&](double filter, double alpha, double x, double y) {
    const DeviceVector<double> a(*device, {x}), b(*device, {y}), c(*device, {1e-7});
    Plan<double>(context, one, one, {.filter = filter, .route = GetParam()})
        .run(alpha, a.get(), b.get(), 2, c.get());
    return c.read()[0];
  };
  EXPECT_DOUBLE_EQ(product(1e-9, 1, 1e-200, 1e193), 3e-7);
  EXPECT_EQ(product(1e-6, 1, 1e-200, 1e193), 2e-7);
  EXPECT_EQ(product(0, 0, NAN, NAN), 2e-7);
}

TEST_P(ConformancePlan, WithNoProductsOnlyScalesC) {
  const Context context;
  const BlockPattern none{{2}, {2}, {1, 1}};
  const BlockPattern one{{2}, {2}, {1, 2}, {1}, {2}};
  const Plan<double> plan(context, none, one, {.c = &one, .index_base = 1, .route = GetParam()});
  const DeviceVector<double> b(*device, {9, 1, 2, 3, 4}), c(*device, {9, 1, 2, 3, 4});
  plan.run(1, nullptr, b.get(), 2, c.get());
  EXPECT_THAT(c.read(), testing::ElementsAre(9, 2, 4, 6, 8));
  EXPECT_EQ(plan.result().offsets, one.offsets);

  const BlockPattern empty{{}, {}, {0}};
  const Plan<double> nothing(context, empty, empty, {.route = GetParam()});
  EXPECT_EQ(nothing.info().c_blocks, 0);
  nothing.run(1, nullptr, nullptr, 0, nullptr);
}

// On the shim a short matrix stands in, with columns far enough apart to need several windows.
TEST_P(ConformancePlan, BandOf200000BlockRows) {
  if (GetParam() == SMMFORGE_ROUTE_DENSE) GTEST_SKIP() << "its dense form would take terabytes";
  if (GetParam() == SMMFORGE_ROUTE_PATCHES && place() == Place::kShim)
    GTEST_SKIP() << "it takes a minute, and the route by stacks joins patterns by the same kernel";
  ProductRecipe band = recipe({3, 5}, 200'000, 200'000, 1);
  band.band = 3;
  // The shim is slow, and gets just more columns than one window of keys.
  if (place() == Place::kShim)
    band = {"", repeated({3}, 5), repeated({2}, 70'000), repeated({3}, 4), {1, 3e-4, 1}};
  const ProductWorkload workload(band, route());
  EXPECT_TRUE(is_right(workload));
  OwnRunner runner(settings, *device);
  const auto plan = workload.plan(runner.context(), route(), nullptr);
  const ops::product::Request& request = plan.request();
  EXPECT_EQ(ops::product::flops_of(request.work, request.type), workload.flops());
  if (place() != Place::kShim) {
    EXPECT_EQ(request.c->count, 9 * 200'000 - 20);
    EXPECT_LT(plan.bytes() + plan.workspace_bytes(), 300 * request.work.products);
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, ConformancePlan,
                         testing::Values(SMMFORGE_ROUTE_PATCHES, SMMFORGE_ROUTE_STACKS,
                                         SMMFORGE_ROUTE_DENSE),
                         [](const auto& each) { return kRouteNames.at(each.param); });

using ConformancePatches = OnDevice;

TEST_F(ConformancePatches, EveryValueOfEveryTunable) {
  ProductRecipe recipe{
      "", repeated({11}, 14), repeated({7}, 27), repeated({5, 9}, 12), {0.5, 0.5, 1}};
  const ProductWorkload workload(recipe, ops::RouteKind::kPatches);
  for (const Variant& variant : covering_variants(workload.problem(), 1))
    EXPECT_TRUE(is_right(workload, variant));
}

TEST_F(ConformancePatches, BlockwiseKernelsTakeLongRowsAtAnyDepth) {
  const ProductRecipe recipe{
      "", repeated({11, 3}, 3), repeated({7}, 300), repeated({5, 9}, 40), {0.5, 0.5, 1}};
  const ProductWorkload workload(recipe, ops::RouteKind::kStacks, true);
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU has no such kernel";
  Variant variant{workload.problem(), workload.problem().family->heuristic(
                                          workload.problem(), CallSize::kLong, device->info())};
  for (const char* depth : {"depth=1", "depth=5"}) {
    variant.config = parse_config(depth, variant, device->info());
    EXPECT_TRUE(is_right(workload, variant));
  }
}

// The indices of these rows have more words than a warp has lanes. The fills give a block of C no
// product, about as many as a warp has lanes, and many more.
TEST_F(ConformancePatches, BlockwiseKernelsIntersectLongRowsOfTinyBlocks) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU has no such kernel";
  const auto expect_right = [&](size_t side, size_t depth, double fill) {
    const ProductWorkload workload({"",
                                    repeated({2, 4, 8}, side),
                                    repeated({8, 3}, side),
                                    repeated({2, 4, 8, 1}, depth),
                                    {fill, fill, 1}},
                                   ops::RouteKind::kStacks, true);
    const Problem problem = workload.problem();
    EXPECT_TRUE(is_right(
        workload, {problem, problem.family->heuristic(problem, CallSize::kLong, device->info())}))
        << side << " by " << depth << ", " << fill << " full";
  };
  for (const double fill : {0.02, 0.05, 0.12, 0.6}) expect_right(5, 2300, fill);
  // There are so many blocks that each warp takes several.
  expect_right(place() == Place::kGpu ? 700 : 43, 6, 0.5);
}

// Returns a ring in which each row reaches that far to either side, with its rows numbered at
// random.
ops::HostPattern shuffled_ring(int rows, int reach, const std::vector<int>& sizes) {
  std::vector<int> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  Random(1).shuffle(numbers);
  std::vector<std::set<int>> columns(rows);
  for (int site = 0; site < rows; ++site) {
    for (int step = -reach; step <= reach; ++step)
      columns[numbers[site]].insert(numbers[(site + step + rows) % rows]);
  }
  ops::HostPattern pattern{repeated(sizes, rows), repeated(sizes, rows)};
  for (const std::set<int>& row : columns) {
    pattern.columns.insert(pattern.columns.end(), row.begin(), row.end());
    pattern.starts.push_back(pattern.count());
  }
  pattern.pack();
  return pattern;
}

// Along the ring, a row shares all its columns but one with the next. Long rows have an index.
TEST_F(ConformancePatches, FindTheOrderOfAShuffledRing) {
  OwnRunner runner(settings, *device);
  const ops::Queue queue{&runner.context(), runner.cuda_stream(), Lifetime::kCall};
  for (const int reach : {2, 7}) {
    const ops::HostPattern ring = shuffled_ring(200, reach, {1});
    const auto order =
        ops::product::order_rows(queue, *packed_pattern(queue, ring, ops::Symmetry::kGeneral));
    EXPECT_EQ(std::set(order->rows.begin(), order->rows.end()).size(), 200);
    EXPECT_EQ(order->rows.size(), 200);
    EXPECT_DOUBLE_EQ(order->neighbour_share, 199.0 / 200 * 2 * reach / (2 * reach + 1));
  }
}

TEST_F(ConformancePatches, SeekNoOrderInARandomPattern) {
  OwnRunner runner(settings, *device);
  const ops::Queue queue{&runner.context(), runner.cuda_stream(), Lifetime::kCall};
  const std::vector<int> side = repeated({1}, 200);
  for (const double fill : {0.0, 0.15, 0.45}) {
    const ProductRecipe recipe{
        .row_sizes = side, .col_sizes = side, .depth_sizes = side, .fills = {fill, fill, 1}};
    const auto pattern =
        packed_pattern(queue, host_pattern_of(recipe.pattern(0)), ops::Symmetry::kGeneral);
    EXPECT_TRUE(ops::product::order_rows(queue, *pattern)->rows.empty()) << fill;
  }
}

TEST_F(ConformancePatches, InAnotherOrderGiveWhatStacksGive) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU has no patches";
  OwnRunner runner(settings, *device);
  const ops::HostPattern ring = shuffled_ring(place() == Place::kShim ? 60 : 6000, 4, {13, 35});
  Random random(2);
  std::vector<double> values(ring.length);
  for (double& value : values) value = random.below(9) - 4;
  const DeviceVector a(*device, values);
  const auto square = [&](ops::RouteKind route) {
    // The filter skips nothing, but keeps the stacks from being listed.
    const ops::PlannedProduct plan(runner.context(), ring, ring, nullptr,
                                   {.type = Type::kF64, .route = route, .filter = 1e-9}, nullptr);
    EXPECT_EQ(plan.request().orders[0] != nullptr, route == ops::RouteKind::kPatches);
    const DeviceVector c(*device, std::vector<double>(plan.request().c->length, NAN));
    plan.run(runner.context(), 1, a.get(), a.get(), 0, c.get(), nullptr, nullptr);
    return c.read();
  };
  EXPECT_TRUE(square(ops::RouteKind::kPatches) == square(ops::RouteKind::kStacks));
}

TEST_F(ConformancePatches, AreChosenOnlyWhereBlocksAreReused) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU has one route";
  OwnRunner runner(settings, *device);
  const auto route = [&](size_t side, double fill) {
    const std::vector<int> sizes = repeated({23}, side);
    const ProductWorkload workload({"", sizes, sizes, sizes, {fill, fill, 1}});
    return workload.plan(runner.context(), ops::RouteKind::kBest, nullptr).route();
  };
  EXPECT_EQ(route(place() == Place::kShim ? 60 : 200, 0.4), ops::RouteKind::kPatches);
  EXPECT_EQ(route(300, 0.004), ops::RouteKind::kStacks);
}

}  // namespace
}  // namespace smmforge::test
