#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/multiply.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/readers/input.hpp"
#include "tuning/workloads/batch_workload.hpp"
#include "tuning/workloads/block_workloads.hpp"
#include "tuning/workloads/gaussian_workload.hpp"
#include "tuning/workloads/product_workload.hpp"
#include "tuning/workloads/registry.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;
using ConformanceCapture = OnDevice;

TEST_F(ConformanceCapture, RanksShareAFolderThatTheBenchReplays) {
  settings.capture_dir = scratch_folder() / "made";
  const Stack uniform = awkward_stack(17, 15, 13, 40);
  const Stack mixed = mixed_stack({2, 9}, 4e5);
  for (int rank = 0; rank < 3; ++rank) EXPECT_TRUE(is_right(StackWorkload(uniform, 1, rank % 2)));
  EXPECT_TRUE(is_right(StackWorkload(mixed)));

  const std::vector<ShapeUse> uses = read_input(settings.capture_dir).uses;
  ASSERT_EQ(uses.size(), 2U + 8U);
  EXPECT_EQ(uses[0].flops, 3 * uniform.flops());
  EXPECT_EQ(uses[0].stacks.at(0).entries, uniform.entries);
  EXPECT_EQ(uses[1].flops, mixed.flops());
  EXPECT_EQ(uses[1].stacks.at(0).entries, mixed.entries);
  EXPECT_TRUE(uses[2].in_mixed);

  const Outcome replay = run("smmforge bench " + settings.capture_dir.string());
  EXPECT_EQ(replay.status, 0) << replay.err;
  EXPECT_THAT(replay.out, AllOf(HasSubstr("17x15x13 f64 of 40"), HasSubstr("mixed f64")));
}

const ProductRecipe kSmallProduct{"small", {3, 5, 3}, {4, 4}, {2, 2, 2}};

TEST_F(ConformanceCapture, HoldsTheProductsOfMatricesWhichCanThenBeTuned) {
  settings.capture_dir = scratch_folder();
  {
    OwnRunner runner(settings, *device);
    const ops::Queue queue = ops::matrix_queue(runner.context(), runner.cuda_stream(), Type::kF32);
    const std::vector<float> ones(100, 1);
    const auto matrix = [&](int which) {
      return from_blocks(queue, Type::kF32, ops::Symmetry::kGeneral,
                         host_pattern_of(kSmallProduct.pattern(which)), ones.data(),
                         ops::Memory::kHost);
    };
    for (int call = 0; call < 3; ++call) multiply(matrix(0), matrix(1), {});
  }
  const Input input = read_input(settings.capture_dir);
  ASSERT_EQ(input.uses.size(), 2U);
  EXPECT_THAT(std::tie(input.uses[0].m, input.uses[0].n, input.uses[0].k, input.uses[0].flops),
              testing::FieldsAre(3, 4, 2, 3 * 2 * 6 * 8 * 6));
  EXPECT_EQ(input.uses[1].flops, 3 * 2 * 5 * 8 * 6);
  const ProductRecipe recipe = input.parts.at(0).product.value_or(ProductRecipe{});
  EXPECT_EQ(recipe.row_sizes, kSmallProduct.row_sizes);
  EXPECT_EQ(recipe.flops(), kSmallProduct.flops());
  EXPECT_EQ(recipe.type, Type::kF32);

  const Outcome tuned = run("smmforge tune --trials 1 -o - " + settings.capture_dir.string());
  EXPECT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_THAT(tuned.out, testing::ContainsRegex("\"family\": ?\"(patch|blockwise)\""));
}

TEST_F(ConformanceCapture, HoldsPlansBatchesAndStacksSideBySide) {
  settings.capture_dir = scratch_folder();
  for (const auto route :
       {ops::RouteKind::kPatches, ops::RouteKind::kStacks, ops::RouteKind::kDense})
    EXPECT_TRUE(is_right(ProductWorkload(kSmallProduct, route)));
  for (int rank = 0; rank < 2; ++rank) EXPECT_TRUE(is_right(BatchWorkload(7, 6, 6, 9, Type::kC64)));
  const Stack stack = awkward_stack(17, 15, 13, 4);
  EXPECT_TRUE(is_right(StackWorkload(stack)));

  const Input input = read_input(settings.capture_dir);
  std::map<std::string_view, double> flops;
  for (const Input& part : input.parts) {
    for (const ShapeUse& use : part.uses) flops[part.product ? "whole" : part.family] += use.flops;
  }
  EXPECT_THAT(flops, testing::ElementsAre(testing::Pair("batch", 2 * 7 * 8 * 6 * 6 * 9),
                                          testing::Pair("smm", stack.flops()),
                                          testing::Pair("whole", 3 * kSmallProduct.flops())));
  std::set<std::string_view> families;
  for (const Case& each : cases_for(input, "", {})) families.insert(each.problem.family->name());
  EXPECT_THAT(families, testing::IsSupersetOf({"batch", "patch", "smm"}));
}

TEST_F(ConformanceCapture, HoldsTheCellAndDegreeOfGaussians) {
  settings.capture_dir = scratch_folder();
  GaussianRecipe recipe = liquid_cell(gaussians::Cell::kSkewed, 1);
  recipe.tasks.resize(2);
  for (int rank = 0; rank < 2; ++rank) EXPECT_TRUE(is_right(GaussianWorkload(recipe, {})));
  EXPECT_TRUE(is_right(GaussianWorkload(
      recipe, {.operation = gaussians::Operation::kIntegrate, .has_forces = true})));

  std::vector<Problem> problems;
  for (const Case& each : cases_for(read_input(settings.capture_dir), "", {}))
    problems.push_back(each.problem);
  EXPECT_THAT(problems, testing::UnorderedElementsAre(
                            Problem(gaussians::sweep_problem(gaussians::Operation::kCollocate,
                                                             gaussians::Cell::kSkewed, 1)),
                            Problem(gaussians::sweep_problem(gaussians::Operation::kIntegrate,
                                                             gaussians::Cell::kSkewed, 2))));
}

using Capture = OnDevice;

TEST_F(Capture, SaysWhatItDoesNotRecord) {
  NEEDS_A_FRESH_PROCESS();
  settings.capture_dir = scratch_folder();
  const auto warnings_from = [&](const Workload& workload) {
    return warnings_of([&] { EXPECT_TRUE(is_right(workload)); });
  };
  EXPECT_THAT(warnings_from(TransposeWorkload(2, 3, Type::kF64, {0})), HasSubstr("wrote no file"));
  const auto first_of = [](const char* family) {
    return cases_for(read_input("4x4x4"), family, {}).at(0).make();
  };
  EXPECT_THAT(warnings_from(*first_of("pencil")), HasSubstr("tune --family pencil"));
  EXPECT_THAT(warnings_from(*first_of("hll")), HasSubstr("tune A.mtx"));
}

TEST_F(Capture, KeepsEveryWeightButOnlyTheHeaviestSamples) {
  settings.capture_dir = scratch_folder();
  {
    const smmforge_context context(settings);
    std::vector<double> data(100);
    const std::vector<int32_t> stack(3 * 40'000UL);
    for (int k = 1; k <= 20; ++k) {
      const smmforge_product product{sizeof product, 1, 1, k, 0, 0, 0, nullptr};
      smmforge_multiply_stack(const_cast<smmforge_context*>(&context), &product, stack.data(),
                              40'000, data.data(), data.data(), &data.back(), nullptr, nullptr);
    }
  }
  const std::vector<ShapeUse> uses = read_input(settings.capture_dir).uses;
  ASSERT_EQ(uses.size(), 20U);
  EXPECT_EQ(uses[9].stacks.at(0).entries.size(), 32768U);
  EXPECT_TRUE(uses[10].stacks.empty());
}

TEST(CaptureFile, ClosesGapsAndKeepsAlignment) {
  const auto file = file_with("a.capture",
                              "smmforge capture 1\nshape 2 2 2 c64 0 128\nstack 2\n"
                              "1000000004 1 7\n2000000001 1 7\nend\n");
  const Stack stack = read_input(file).uses.at(0).stacks.at(0);
  EXPECT_EQ(stack.type, Type::kC64);
  EXPECT_THAT(stack.entries,
              testing::ElementsAre(StackEntry{2, 2, 2, 3, 0, 6}, StackEntry{2, 2, 2, 16, 0, 6}));
}

TEST(CaptureFile, GivesABandedProductItsLocalFill) {
  // 100,000 block rows of 20 blocks each, whose square has 40 in a row.
  const Input input = read_input(
      file_with("a.capture",
                "smmforge capture 2\nproduct patch f64 8e10 2000000 2000000 4000000 40000000\n"
                "rows 10:100000\ncolumns 10:100000\ndepths 10:100000\nend\n"));
  const ProductRecipe recipe = input.parts.at(0).product.value_or(ProductRecipe{});
  EXPECT_EQ(recipe.depth_sizes.size(), 40U);
  EXPECT_EQ(recipe.fills[0], 0.5);
  EXPECT_LT(recipe.row_sizes.size(), 300U);
  EXPECT_EQ(recipe.weight, 8e10);
}

TEST(CaptureFile, RefusesADamagedProductWithItsLine) {
  const std::string head = "smmforge capture 2\nproduct patch f64 16 1 1 1 1\n";
  for (const auto& [rest, cause] : {std::pair{"rows 2:1\nend\n", ":4: expected 'columns'"},
                                    {"rows 2\n", ":3: '2' is not a block size and a count"},
                                    {"rows 0:1\n", ":3: '0:1' is not"}}) {
    const auto file = file_with("a.capture", head + rest);
    EXPECT_THAT([&] { read_input(file); }, fails_with(cause));
  }
}

TEST(CaptureFile, NamesTheFaultInASweep) {
  for (const auto& [line, cause] :
       {std::pair{"sweep collocate skewed 2", ":2: expected 'sweep operation cell degree flops'"},
        {"sweep spread skewed 2 1", "the operation must be"},
        {"sweep integrate cubic 2 1", "the cell must be"},
        {"sweep integrate skewed 15 1", "the degree"}}) {
    const auto file = file_with("a.capture", text("smmforge capture 4\n{}\nend\n", line));
    EXPECT_THAT([&] { read_input(file); }, fails_with(cause));
  }
}

TEST(CaptureFile, RefusesALaterFormatAndACutFile) {
  const auto reading = [](const char* contents) {
    return [=] { read_input(file_with("a.capture", contents)); };
  };
  EXPECT_THAT(reading("smmforge capture 5\n"), fails_with("a.capture:1: format 5 needs a later"));
  EXPECT_THAT(reading("smmforge capture 1\nshape 2 2 2 f64 0 16\n"), fails_with("cut short"));
  EXPECT_THAT([] { read_input(scratch_folder()); }, fails_with("no capture"));
}

}  // namespace
}  // namespace smmforge::test
