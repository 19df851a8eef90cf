// Density matrices at a temperature, with weights, kept roots and dropped functions. The models are
// built from their eigenvectors, so the right answers need no solver.
#include <numbers>

#include "runtime/backends/lapack.hpp"
#include "runtime/solvers/chebyshev.hpp"
#include "tests/support/eigensystem.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {
namespace {

using solvers::Method;

// H c = e S c, with the given energies.
struct ModelMetal {
  ModelMetal(std::vector<double> its_energies, Type its_type, uint64_t seed)
      : energies(std::move(its_energies)),
        type(its_type),
        overlap(evenly(static_cast<int>(energies.size()), 0.1, 2), type, seed),
        states(energies, type, seed + 1) {}

  // S^power f(K) S^power, where K is H in Lowdin's basis.
  Square between(double power, const std::function<double(double)>& f) const {
    const Square outer = overlap.matrix([&](double value) { return std::pow(value, power); });
    return outer * states.matrix(f) * outer;
  }

  ops::Matrix on(const Queue& queue, const Square& square) const {
    std::vector<int> sizes(energies.size() / 5, 5);
    sizes.push_back(static_cast<int>(energies.size() % 5));
    return square.on(queue, type, is_complex(type) ? Symmetry::kHermitian : Symmetry::kSymmetric,
                     sizes);
  }

  solvers::DensityInput input(const Queue& queue, double weight) const {
    return {on(queue, between(0.5, std::identity{})), on(queue, overlap.matrix()), {}, weight};
  }

  std::vector<double> energies;
  Type type;
  Eigensystem overlap;
  Eigensystem states;
};

class ConformanceDensities : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    settings.jit = place() == Place::kShim ? Jit::kOff : Jit::kAsync;
    context.emplace(settings);
    queue = ops::matrix_queue(*context, nullptr, Type::kF64);
  }

  // A GPU's machine must have cuSOLVER, but a host need not have LAPACK.
  std::vector<Method> warm_methods() const {
    if (place() == Place::kCpu && !queue.backend().lapack().open(queue.stream))
      return {Method::kExpansion};
    if (place() == Place::kShim) return {Method::kDiagonalisation};  // Iterating is slow there.
    return {Method::kExpansion, Method::kDiagonalisation};
  }

  std::optional<ops::Context> context;
  Queue queue{};
};

TEST_F(ConformanceDensities, WeightedMetalsShareTheLevelThatGivesTheirCount) {
  if (place() == Place::kShim) {
    NEEDS_A_FRESH_PROCESS();
    setenv("SMMFORGE_CUBLAS", built("tests/standin/libcuda.so.1").c_str(), 1);
  }
  for (uint64_t seed = 0; seed < (place() == Place::kShim ? 1 : 6); ++seed) {
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> unit;
    const bool in_floats = seed == 5;
    const double kt = in_floats ? 0.05 : std::pow(10, -3 * unit(random));
    const double level = 0.1 + 0.3 * unit(random);
    const auto occupation = [&](double e) { return 1 / (1 + std::exp((e - level) / kt)); };
    solvers::DensityProblem problem{.temperature = kt, .energy_weighted = true};
    std::vector<ModelMetal> models;
    double entropy = 0;
    for (const bool complex : {false, true}) {
      const Type type =
          std::array{Type::kF64, Type::kC128, Type::kF32, Type::kC64}[2 * in_floats + complex];
      const std::vector near{level - kt, level + kt / 3, level + kt / 3};
      const ModelMetal& model =
          models.emplace_back(evenly(complex ? 14 : 20, -1, 2, near), type, seed);
      const double weight =
          problem.inputs.emplace_back(model.input(queue, 0.2 + unit(random))).weight;
      for (const double energy : model.energies) {
        const double f = occupation(energy);
        problem.occupied += weight * f;
        if (f > 0 && f < 1) entropy -= weight * (f * std::log(f) + (1 - f) * std::log1p(-f));
      }
    }
    if (seed % 3 == 1) problem.chemical_potential = level;
    for (const Method method : warm_methods()) {
      SCOPED_TRACE(text("seed {}, {}", seed, solvers::name_of_method(method)));
      problem.method = method;
      const double tolerance = in_floats ? 1e-3 : 1e-9;
      const solvers::Densities found = solvers::density_matrices(problem);
      for (size_t i = 0; i < models.size(); ++i) {
        const Square weighted =
            models[i].between(-0.5, [&](double e) { return e * occupation(e); });
        EXPECT_LT(
            Square::of(found.densities[i]).largest_difference(models[i].between(-0.5, occupation)),
            tolerance);
        EXPECT_LT(Square::of(found.energy_weighted[i]).largest_difference(weighted), tolerance);
      }
      EXPECT_NEAR(found.report.chemical_potential, level, tolerance);
      EXPECT_NEAR(found.report.entropy, entropy, tolerance);
      EXPECT_NEAR(found.report.occupied, problem.occupied, tolerance);
    }
  }
}

TEST_F(ConformanceDensities, AKeptRootLeavesOutTheFunctionsThatItsThresholdDropped) {
  if (place() == Place::kShim) GTEST_SKIP() << "this needs no other kernel";
  // The energies are the eigenvalues of S, less 1, so that the same vectors serve for all.
  const ModelMetal model(evenly(12, 0.25, 2, {1e-11, -1e-15}), Type::kC128, 3);
  const auto matrix_of = [&](const std::function<double(double)>& f) {
    return model.states.matrix([&](double s) { return s < 1e-7 ? 0 : f(s); });
  };
  const ops::Matrix s = model.on(queue, model.states.matrix());
  const ops::Matrix h =
      model.on(queue, matrix_of([](double value) { return value * (value - 1); }));
  const solvers::Roots roots = solvers::square_roots(s, {.threshold = 1e-7});
  EXPECT_EQ(roots.report.dropped, 2);
  EXPECT_LT(Square::of(roots.inverse_root).largest_difference(matrix_of([](double value) {
    return 1 / std::sqrt(value);
  })),
            1e-12);
  const Square right =
      matrix_of([](double value) { return 1 / (1 + std::exp((value - 1.125) / 0.5)) / value; });
  for (const Method method : warm_methods()) {
    const solvers::Densities found =
        solvers::density_matrices({.inputs = {{.h = h, .inverse_root = roots.inverse_root}},
                                   .occupied = 6,
                                   .temperature = 0.5,
                                   .method = method});
    EXPECT_LT(Square::of(found.densities[0]).largest_difference(right), 1e-11);
    EXPECT_NEAR(found.report.chemical_potential, 0.125, 1e-11);
  }
}

TEST_F(ConformanceDensities, AnIterationThatFillsItsMatrixGivesWayToDiagonalising) {
  if (warm_methods().size() == 1) GTEST_SKIP() << "it needs both methods";
  // A cold chain has a sparse H, but its P is full.
  const int side = place() == Place::kGpu ? 6000 : 300;
  Square chain(side);
  for (int i = 1; i < side; ++i) chain(i, i - 1) = chain(i - 1, i) = -1;
  const ops::Matrix h = chain.on(queue, Type::kF64, Symmetry::kSymmetric, std::vector(side / 4, 4));
  std::vector<std::string> heard;
  const solvers::Densities found = solvers::density_matrices(
      {.inputs = {{h}}, .occupied = side / 2.0 + 0.5, .temperature = 1e-4},
      {.filter = {1e-9},
       .on_iteration = [&](const auto& round) { heard.push_back(round.method); }});
  EXPECT_EQ(heard.front(), "expansion");
  EXPECT_STREQ(found.report.method, "diagonalise");
  EXPECT_NEAR(ops::dot(found.densities[0], h).real() / side, -2 / std::numbers::pi, 2e-3);
}

TEST(Chebyshev, ASeriesHasTheCoefficientsOfItsPolynomial) {
  std::vector<double> values;
  for (int j = 0; j <= 8; ++j)
    values.push_back(std::pow(2 * solvers::chebyshev_node(j, 8) - 1, 3) + 2);
  const std::vector<double> series = solvers::chebyshev_series(values);
  EXPECT_EQ(solvers::degree_for(series, 1e-14), 3);
  EXPECT_THAT(solvers::truncated(series, 3),
              testing::Pointwise(testing::DoubleNear(1e-14), {2.0, 0.75, 0.0, 0.25}));
}

}  // namespace
}  // namespace smmforge::test
