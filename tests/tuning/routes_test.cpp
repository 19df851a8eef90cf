// The times of a product's routes: the rule, the trials, and the model that is fitted to those.
#include <cmath>

#include "generator/core/error.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/params/model_record.hpp"
#include "runtime/ops/product/choice.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/fit/fit.hpp"
#include "tuning/search/route_trials.hpp"
#include "tuning/workloads/product_workload.hpp"

namespace smmforge::test {
namespace {

using ops::product::Algorithm;
using ops::product::OperationCounts;
using ops::product::plain_seconds;
using testing::HasSubstr;

TEST(OperationCounts, IsReadAsItWasWritten) {
  const OperationCounts counts{
      Algorithm::kDense, Type::kC64, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 11, 0.25};
  EXPECT_EQ(OperationCounts::parse(counts.spelt()).spelt(), counts.spelt());
  EXPECT_EQ(OperationCounts::parse(counts.spelt()).neighbours, 0.25);
  for (const char* words : {"", "way", "way=dense,type=f64,flops=many"})
    EXPECT_THAT([&] { OperationCounts::parse(words); }, fails_with("is no trial of a route"));
}

TEST(OperationCounts, TheRuleKnowsWhereDoublesAreSlow) {
  const auto slowness = [](int arch) {
    return plain_seconds({.type = Type::kF64, .flops = 1e12}, gpu_of_arch(arch)) /
           plain_seconds({.type = Type::kF32, .flops = 1e12}, gpu_of_arch(arch));
  };
  EXPECT_EQ(slowness(90), 1);
  EXPECT_NEAR(slowness(89), 64, 1e-6);
}

// On the imagined GPU, patches take three times as long as the rule thinks.
TEST(RouteModel, CorrectsTheRuleOnProductsThatItHasNotSeen) {
  const DeviceInfo gpu = gpu_of_arch(90);
  Store store(scratch_folder() / "routes.db", Store::Mode::kWrite);
  for (int size = 1; size <= 40; ++size) {
    const Record subject{
        .family = std::string(kRoutes), .problem = {{"product", std::to_string(size)}}, .arch = 90};
    const int64_t search = store.open_search(subject).id;
    const OperationCounts patches{.algorithm = Algorithm::kPatches, .flops = 1e9 * size};
    const OperationCounts dense{.algorithm = Algorithm::kDense, .flops = 2e9 * size};
    store.add(search, {patches.spelt(), Status::kOk, 3 * plain_seconds(patches, gpu)});
    store.add(search, {dense.spelt(), Status::kOk, plain_seconds(dense, gpu)});
    store.add(search, {"way=by sea", Status::kOk, 1e-9});
  }
  const Fit fit = Fit::all_in(store).at(0);
  EXPECT_EQ(fit.model_speed().worst, 1);
  EXPECT_NEAR(fit.rule_speed().mean, 2.0 / 3, 1e-6);
  const CostModel model = model_in(fit.record());
  const auto correction = [&](Algorithm algorithm) {
    const OperationCounts counts{.algorithm = algorithm, .flops = 1e12};
    return estimated_seconds(counts, gpu, &model) / plain_seconds(counts, gpu);
  };
  EXPECT_NEAR(correction(Algorithm::kPatches), 3, 0.1);
  EXPECT_NEAR(correction(Algorithm::kDense), 1, 0.03);
  EXPECT_EQ(correction(Algorithm::kListed), 1);
}

TEST(RouteTrials, DrawProductsThatFitAndDiffer) {
  std::set<std::string> names;
  for (int number = 0; number < 200; ++number) {
    const ProductRecipe recipe = drawn_recipe({1 + number % 90}, kTypes.at(number % 4), number);
    names.insert(recipe.name);
    EXPECT_LE(side_of(recipe.row_sizes), 11300) << recipe.name;
    EXPECT_LE(recipe.band > 0 ? 0 : recipe.flops(), 3.5e11) << recipe.name;
  }
  EXPECT_EQ(names.size(), 200);
}

TEST(RouteTrials, AreRefusedOnTheCpu) {
  const Outcome outcome = run("smmforge tune --routes 5 --backend cpu");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("needs a GPU"));
}

TEST(StandInRouteTrials, AreMadeOnceAndFitted) {
  const std::filesystem::path folder = scratch_folder();
  const std::string tune = "smmforge tune --routes 5 --pattern 4:60,6:50";
  const Outcome first = run(tune, folder);
  EXPECT_EQ(first.status, 0) << first.out << first.err;
  EXPECT_THAT(first.out,
              AllOf(HasSubstr(" blockwise "), HasSubstr(" crossing "), HasSubstr(" chosen ")));
  EXPECT_THAT(run(tune, folder).out, Not(HasSubstr(" ms")));
  EXPECT_THAT(run("smmforge fit -o m.json", folder).out, HasSubstr("not written"));
  EXPECT_THAT(run("SMMFORGE_SHIPPED_PARAMS=0 smmforge fit -o m.json", folder).out,
              AllOf(HasSubstr("routes on "), HasSubstr("of 2 problems")));
  EXPECT_THAT(run("SMMFORGE_PARAMS=m.json smmforge info", folder).out,
              HasSubstr("m.json, 1 records, 1 of them models\n"));
  EXPECT_THAT(run("smmforge report", folder).out, HasSubstr("measured time of routes"));
}

using StandInRoutes = OnDevice;

TEST_F(StandInRoutes, FollowAUsersModel) {
  const auto route_where_patches_cost = [&](float logarithm) {
    Features features;
    list_features(OperationCounts{}, device->info(), features);
    const CostModel model{
        {features.names().begin(), features.names().end()}, {"patches"}, {{.leaves = {logarithm}}}};
    const Record record = record_of(model, {.family = std::string(kRoutes), .arch = 90});
    Settings own = settings;
    own.params = {file_with("model.json", format_records({&record, 1}))};
    OwnRunner runner(own, *device);
    const std::vector<int> sizes = repeated({23}, 60);
    return ProductWorkload({"", sizes, sizes, sizes, {0.4, 0.4, 1}})
        .plan(runner.context(), ops::RouteKind::kBest, nullptr)
        .route();
  };
  EXPECT_EQ(route_where_patches_cost(-1), ops::RouteKind::kPatches);
  EXPECT_EQ(route_where_patches_cost(2), ops::RouteKind::kStacks);
}

// Patches suit this product, but not once the host has to cut a long side for them.
TEST_F(StandInRoutes, CountTheTimeToCutALongSide) {
  settings.shipped_params = false;
  OwnRunner runner(settings, *device);
  const std::vector<int> sizes = repeated({23}, 60);
  const ops::PlannedProduct plan = ProductWorkload({"", sizes, sizes, sizes, {0.6, 0.6, 1}})
                                       .plan(runner.context(), ops::RouteKind::kPatches, nullptr);
  ops::product::Request request = plan.request();
  request.reused = false;
  EXPECT_EQ(choose_route(request, ops::RouteKind::kBest)->kind(), ops::RouteKind::kPatches);

  // The estimates read only the sides, so the further rows need no lists.
  const ops::Pattern& a = *request.factors.a.stored;
  const ops::Frame longer{partition_of(request.queue, repeated({23}, 300'000)), a.cols};
  request.factors.a.stored = std::make_shared<ops::Pattern>(
      ops::Pattern{longer, 0, ops::Storage(request.queue), a.count, a.blocks});
  EXPECT_EQ(choose_route(request, ops::RouteKind::kBest)->kind(), ops::RouteKind::kStacks);
}

TEST_F(StandInRoutes, ExpectALooseFilterToSkipSuperblocksToo) {
  settings.shipped_params = false;
  OwnRunner runner(settings, *device);
  const std::vector<int> sizes = repeated({13, 5, 5}, 30);
  const ops::PlannedProduct plan = ProductWorkload({"", sizes, sizes, sizes, {0.9, 0.9, 1}})
                                       .plan(runner.context(), ops::RouteKind::kStacks, nullptr);
  ops::product::Request filtered = plan.request();
  filtered.filtered = filtered.may_merge = true;
  filtered.work.products /= 4;
  filtered.work.skipped = 3 * filtered.work.products;
  EXPECT_LT(least_superblock_seconds(filtered), least_superblock_seconds(plan.request()));
  EXPECT_LT(superblock_offer(filtered).seconds, superblock_offer(plan.request()).seconds);
}

}  // namespace
}  // namespace smmforge::test
