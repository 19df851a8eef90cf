// Gaussians on grids, against their definition.
#include <random>

#include "tests/support/on_device.hpp"
#include "tuning/workloads/gaussian_workload.hpp"

namespace smmforge::test {
namespace {

struct ListShape {
  gaussians::Cell cell = gaussians::Cell::kOrthorhombic;
  std::vector<int> momenta = {0, 1};  // of the sets
  int tasks = 12;
  double exponent = 1.5;
  double least_radius = 0.3;
};

// The first level is whole, with a side that a Gaussian wraps around several times. The second is a
// box with borders. Some tasks are images of one atom, and some are too narrow to touch a point.
GaussianRecipe random_list(uint64_t seed, const ListShape& shape) {
  std::mt19937_64 engine(seed);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  const auto below = [&](size_t count) { return static_cast<int>(engine() % count); };
  GaussianRecipe recipe;
  ops::GaussianSystem& system = recipe.system;
  system.is_stepped = shape.cell == gaussians::Cell::kOrthorhombic && seed % 3 != 0;
  gaussians::Level level{.period = {3 + below(4), 9 + below(9), 8 + below(3)}};
  for (int i = 0; i < 9; ++i)
    level.step[i / 3][i % 3] = i % 4 == 0 ? (seed % 2 == 0 ? 0.4 : uniform(0.3, 0.5))
                               : shape.cell == gaussians::Cell::kSkewed ? uniform(-0.13, 0.13)
                                                                        : 0;
  std::ranges::copy(level.period, level.sides);
  system.add_level(level);
  for (int c = 0; c < 3; ++c) {
    level.period[c] = 11 + below(8);
    level.sides[c] = 8 + below(13);
    level.shift[c] = below(20) - 10;
    level.border[c] = below(4);
  }
  system.add_level(level);

  for (int atom = 0; atom < 3; ++atom) {
    for (const int l : shape.momenta) {
      const int functions = 1 + below(2 * l + 6);
      const Array weights = Array::random(
          Role::kInput, Type::kF64, int64_t{2} * functions * gaussians::monomials(l), engine());
      system.add_set(l, functions,
                     std::array{shape.exponent * 0.4, shape.exponent * uniform(0.5, 1)},
                     weights.as<double>().data());
    }
    // The first atom lies on a point.
    const std::array position{atom * uniform(-9, 9), atom * uniform(-2, 2), atom * uniform(-2, 2)};
    system.add_atom(position.data(), system.end_kind());
  }
  while (std::ssize(recipe.tasks) < shape.tasks) {
    const size_t sets = shape.momenta.size();
    const double reach = below(3) == 0 ? 0 : 1 / std::sqrt(shape.exponent);
    gaussians::Task task{
        .level = below(2),
        .atom = {below(3), below(3)},
        .set = {below(sets), below(sets)},
        .primitive = {below(2), below(2)},
        .radius = below(10) == 0 ? 0.1 : shape.least_radius + uniform(0, 1.9),
        .apart = {reach * uniform(-1, 1), reach * uniform(-1, 1), reach * uniform(-1, 1)}};
    task.mask = task.level == 1 && below(2) == 0 ? below(64) : 0;
    recipe.add_task(task, below(4) != 0);
  }
  return recipe;
}

class ConformanceGaussians : public OnDevice {
 protected:
  void expect_right(const GaussianRecipe& recipe, bool is_tau, bool has_forces = false,
                    bool has_virial = false) {
    EXPECT_TRUE(is_right(GaussianWorkload(recipe, {gaussians::Operation::kCollocate, is_tau})));
    EXPECT_TRUE(is_right(GaussianWorkload(
        recipe, {gaussians::Operation::kIntegrate, is_tau, has_forces, has_virial})));
  }

  // The shim compiles each kernel with the host's compiler, and runs it slowly.
  static int as_time_allows(int on_shim, int elsewhere) {
    return place() == Place::kShim ? on_shim : elsewhere;
  }
};

TEST_F(ConformanceGaussians, RandomListsMatchTheDefinition) {
  for (int seed = 1; seed <= as_time_allows(6, 36); ++seed) {
    SCOPED_TRACE(seed);
    const gaussians::Cell cell =
        seed / 3 % 2 == 0 ? gaussians::Cell::kOrthorhombic : gaussians::Cell::kSkewed;
    expect_right(random_list(seed, {.cell = cell}), false);
  }
}

TEST_F(ConformanceGaussians, TauForcesAndTheVirialMatchTheDefinition) {
  for (const gaussians::Cell cell : {gaussians::Cell::kOrthorhombic, gaussians::Cell::kSkewed}) {
    const GaussianRecipe recipe = random_list(7, {.cell = cell, .momenta = {1}, .tasks = 5});
    expect_right(recipe, false, true);
    expect_right(recipe, false, true, true);
    expect_right(recipe, true);
    expect_right(recipe, true, true, true);
  }
}

TEST_F(ConformanceGaussians, EveryDegreeMatchesTheDefinition) {
  for (int l = as_time_allows(4, 2); l <= as_time_allows(4, gaussians::kMostL); ++l) {
    SCOPED_TRACE(l);
    const std::vector momenta = place() == Place::kShim ? std::vector{l} : std::vector{l - 1, l};
    expect_right(random_list(l, {.cell = gaussians::Cell::kSkewed,
                                 .momenta = momenta,
                                 .tasks = as_time_allows(3, 8),
                                 .exponent = 1,
                                 .least_radius = 2}),
                 false);
    if (place() != Place::kShim && l != 4)
      expect_right(
          random_list(l, {.momenta = momenta, .tasks = 3, .exponent = 1, .least_radius = 2}), true,
          true, true);
  }
}

TEST_F(ConformanceGaussians, TheGenericKernelsMatchTheDefinition) {
  settings.jit = Jit::kOff;
  for (const gaussians::Cell cell : {gaussians::Cell::kOrthorhombic, gaussians::Cell::kSkewed})
    expect_right(random_list(11, {.cell = cell, .momenta = {0, 2}, .tasks = 6}), false, true, true);
}

TEST_F(ConformanceGaussians, GaussiansFarNarrowerThanAStepStayFinite) {
  for (const gaussians::Cell cell : {gaussians::Cell::kOrthorhombic, gaussians::Cell::kSkewed}) {
    for (const double exponent : {9.0, 40.0, 3000.0}) {
      SCOPED_TRACE(exponent);
      expect_right(random_list(13, {.cell = cell, .tasks = 20, .exponent = exponent}), false);
    }
  }
}

TEST_F(ConformanceGaussians, RunsLongerThanAPortionAreCut) {
  GaussianRecipe recipe = random_list(2, {.momenta = {0}, .tasks = 0});
  for (int i = 0; i < 300; ++i)
    recipe.add_task({.atom = {0, 1}, .radius = 0.3, .apart = {0.003 * i, 0.8, 0.9}});
  expect_right(recipe, false);
}

TEST_F(ConformanceGaussians, AnEmptyListGivesZeros) {
  expect_right(random_list(1, {.tasks = 0}), false, true, true);
}

TEST_F(ConformanceGaussians, EachValueOfEachTunableIsRight) {
  const GaussianRecipe recipe =
      random_list(5, {.cell = gaussians::Cell::kSkewed, .momenta = {1}, .tasks = 8});
  for (const gaussians::Operation operation :
       {gaussians::Operation::kCollocate, gaussians::Operation::kIntegrate}) {
    const GaussianWorkload workload(recipe, {operation});
    for (const Variant& variant : covering_variants(workload.problem(), 1))
      EXPECT_TRUE(is_right(workload, variant));
  }
}

TEST_F(ConformanceGaussians, ARepeatedCellGivesRepeatedResults) {
  GaussianRecipe recipe = random_list(4, {.tasks = 0});
  recipe.system.levels.pop_back();
  recipe.add_task({.atom = {1, 2}, .set = {1, 0}, .radius = 1.7, .apart = {0.3, 0.2, -0.1}});
  for (const gaussians::Operation operation :
       {gaussians::Operation::kCollocate, gaussians::Operation::kIntegrate})
    EXPECT_TRUE(is_right(GaussianWorkload(recipe, {.operation = operation, .repeats = 2})));
}

TEST_F(ConformanceGaussians, AMalformedTaskIsRefusedWithItsCause) {
  const std::vector<std::pair<const char*, void (*)(gaussians::Task&)>> faults{
      {"there is no level 2", [](gaussians::Task& task) { task.level = 2; }},
      {"its mask is 64", [](gaussians::Task& task) { task.mask = 64; }},
      {"atoms", [](gaussians::Task& task) { task.atom[1] = -1; }},
      {"sets", [](gaussians::Task& task) { task.set[0] = 2; }},
      {"primitives", [](gaussians::Task& task) { task.primitive[1] = 2; }},
      {"its block at", [](gaussians::Task& task) { task.block = INT64_MAX; }},
      {"its radius is nan", [](gaussians::Task& task) { task.radius = NAN; }},
      {"reaches over 500 points", [](gaussians::Task& task) { task.radius = 1e300; }},
      {"its centre", [](gaussians::Task& task) { task.apart[2] = INFINITY; }}};
  OwnRunner runner(settings, *device);
  for (const auto& [cause, spoil] : faults) {
    GaussianRecipe recipe = random_list(1, {});
    spoil(recipe.tasks[7]);
    const std::array clients{ops::ClientTasks{recipe.tasks, {0, 1}, recipe.length}};
    const auto list = [&] {
      ops::GaussianList(runner.context(), recipe.system, clients, runner.cuda_stream());
    };
    EXPECT_THAT(list, fails_with("task 7 is malformed"));
    EXPECT_THAT(list, fails_with(cause));
  }
}

TEST(GaussianSystem, RefusesMalformedLevelsAndSets) {
  ops::GaussianSystem system;
  const gaussians::Level good{
      .period = {4, 4, 4}, .sides = {4, 4, 4}, .step = {{1, 0, 0}, {0.5, 1, 0}, {0, 0, 1}}};
  const auto adding = [&](const std::function<void(gaussians::Level&)>& spoil) {
    return [&system, good, spoil] {
      gaussians::Level level = good;
      spoil(level);
      system.add_level(level);
    };
  };
  EXPECT_THAT(adding([](gaussians::Level& level) { level.period[1] = 0; }),
              fails_with("the period of level 0 is 0"));
  EXPECT_THAT(adding([](gaussians::Level& level) { level.border[2] = 5; }),
              fails_with("the border of level 0"));
  EXPECT_THAT(adding([](gaussians::Level& level) { level.step[2][2] = 0; }),
              fails_with("do not span space"));
  system.is_stepped = true;
  EXPECT_THAT([&] { system.add_level(good); }, fails_with("a stepped ball needs"));
  const std::array ones{1.0, 1.0, 1.0, 1.0};
  EXPECT_THAT([&] { system.add_set(6, 1, ones, nullptr); }, fails_with("angular momentum is 6"));
  EXPECT_THAT([&] { system.add_set(0, 1, std::array{-1.0}, ones.data()); },
              fails_with("not a positive number"));
}

}  // namespace
}  // namespace smmforge::test
