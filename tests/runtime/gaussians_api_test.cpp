// The C and C++ interface of Gaussians on grids, on a product whose integrals are known.
#include <cmath>
#include <numbers>
#include <numeric>

#include "smmforge.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

// Two atoms, 1 apart along x, each with the function exp(-r^2).
struct GaussiansApi : testing::Test {
  static constexpr double kStep = 0.3;
  static constexpr double kVolume = kStep * kStep * kStep;

  Context context;
  const double one = 1;
  const double overlap = std::pow(std::numbers::pi / 2, 1.5) * std::exp(-0.5);
  smmforge_grid_level level{.period = {9, 10, 11},
                            .steps = {{kStep, 0, 0}, {0.1, kStep, 0}, {0, 0, kStep}}};
  std::array<smmforge_gaussian_set, 2> sets{{{0, 0, 1, 1, &one, &one}, {1, 0, 1, 1, &one, &one}}};
  std::array<double, 6> positions{0.1, 0.2, 0.3, 1.1, 0.2, 0.3};
  std::array<int32_t, 2> kinds{0, 1};
  smmforge_gaussian_task task{.atom = {0, 1}, .radius = 4, .apart = {1, 0, 0}};
  smmforge_gaussian_input input{0, 1,     &level, 2, sets.data(), 2, positions.data(), kinds.data(),
                                1, &task, 1,      0};
};

TEST_F(GaussiansApi, ADensityHoldsBothHalvesOfTheMatrix) {
  const Gaussians list(context, input);
  std::vector<double> grid(list.points(), NAN);
  ASSERT_EQ(grid.size(), 990U);
  list.collocate(&one, grid.data());
  EXPECT_NEAR(std::reduce(grid.begin(), grid.end()) * kVolume, 2 * overlap, 1e-11);
}

TEST_F(GaussiansApi, AConstantPotentialGivesTheOverlapAndItsDerivative) {
  const Gaussians list(context, input);
  const std::vector<double> grid(list.points(), kVolume);
  double block = NAN;
  std::array<double, 6> forces{};
  list.integrate(grid.data(), &block, &one, forces.data());
  EXPECT_NEAR(block, overlap, 1e-11);
  EXPECT_THAT(forces, testing::Pointwise(testing::DoubleNear(1e-10),
                                         {2 * overlap, 0.0, 0.0, -2 * overlap, 0.0, 0.0}));
}

TEST_F(GaussiansApi, NamesABadInput) {
  const auto listing = [&] { Gaussians(context, input); };
  kinds[1] = 2;
  EXPECT_THAT(listing, fails_with("atom 1 is of kind 2, which has no set"));
  sets[0].kind = 2;
  EXPECT_THAT(listing, fails_with("in the order of their kinds"));
  input.levels = nullptr;
  EXPECT_THAT(listing, fails_with("levels"));
  input.level_count = -1;
  EXPECT_THAT(listing, fails_with("the number of levels is -1"));
}

TEST_F(GaussiansApi, RefusesArraysThatOverlapOrAreMissingBeforeItWrites) {
  const Gaussians list(context, input);
  std::vector<double> grid(list.points(), 7);
  std::array<double, 10> results{7};
  EXPECT_THAT([&] { list.collocate(&grid[5], grid.data()); }, fails_with("overlap"));
  EXPECT_THAT([&] { list.integrate(grid.data(), results.data(), nullptr, &results[1]); },
              fails_with("density"));
  EXPECT_THAT([&] { list.integrate(grid.data(), results.data(), &one, nullptr, &results[1]); },
              fails_with("only with the forces"));
  EXPECT_EQ(grid[0], 7);
  EXPECT_EQ(results[0], 7);
}

}  // namespace
}  // namespace smmforge::test
