// Fields on meshes, against sums of waves that are written out.
#include <complex>
#include <numbers>

#include "runtime/ops/fields/exchange_correlation.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {
namespace {

using fields::Mesh;
using fields::Triple;
using ops::MeshField;
using ops::Waves;
using Amplitudes = std::map<std::array<int, 3>, std::complex<double>>;

Mesh skewed_mesh(Triple sides) {
  Mesh mesh{sides, {{0.2, 0.03, -0.05}, {0.01, 0.25, 0.04}, {-0.02, 0.06, 0.15}}};
  for (int i = 0; i < 9; ++i) mesh.inverse[i / 3][i % 3] *= sides[i % 3];
  return mesh;
}

// Every wave that the mesh has, in the order of the map.
Amplitudes random_amplitudes(Triple sides, uint64_t seed) {
  Amplitudes all;
  const Array numbers = Array::random(Role::kInput, Type::kC128, sides.product(), seed);
  for (int i = 0; i < sides.product(); ++i) {
    const Triple place = sides.place_of(i);
    all[{place[0] - sides[0] / 2, place[1] - sides[1] / 2, place[2] - sides[2] / 2}] =
        numbers.as<std::complex<double>>()[i];
  }
  return all;
}

// The real part of the sum, or of its derivative along an axis.
std::vector<double> summed(const Amplitudes& amplitudes, const Mesh& mesh, int axis = -1) {
  std::vector<double> values(mesh.sides.product());
  for (const auto& [m, amplitude] : amplitudes) {
    double q = 0;
    for (int c = 0; c < 3 && axis >= 0; ++c)
      q += 2 * std::numbers::pi * m.at(c) * mesh.inverse[axis][c] / mesh.sides[c];
    for (int i = 0; i < std::ssize(values); ++i) {
      double turns = 0;
      for (int c = 0; c < 3; ++c)
        turns += 1.0 * m.at(c) * mesh.sides.place_of(i)[c] / mesh.sides[c];
      values[i] += (amplitude * (axis < 0 ? 1 : std::complex(0.0, q)) *
                    std::polar(1.0, 2 * std::numbers::pi * turns))
                       .real();
    }
  }
  return values;
}

class ConformanceFields : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    runner_.emplace(settings, *device);
    queue_ = {&runner_->context(), runner_->cuda_stream(), Lifetime::kCall};
  }

  template <class T>
  Buffer sent(const std::vector<T>& values) const {
    return queue_.backend().copy_of(values, Lifetime::kCall, queue_.stream);
  }

  std::vector<double> read(const double* values, size_t count) const {
    std::vector<double> all(count);
    queue_.backend().download(all.data(), values, count * sizeof(double), queue_.stream);
    return all;
  }

  std::vector<double> read(const MeshField& field) const {
    return read(field.values(), field.points());
  }

  MeshField field_of(const Mesh& mesh, const std::vector<double>& values) const {
    MeshField field = MeshField::zeros(queue_, mesh);
    field.add_box({{}, mesh.sides}, sent(values).as<double>());
    return field;
  }

  static std::vector<int> places_of(const Amplitudes& amplitudes, Triple sides) {
    std::vector<int> places;
    for (const auto& [m, amplitude] : amplitudes)
      places.push_back(
          static_cast<int>(sides.number_of(wrapped(Triple{{m[0], m[1], m[2]}}, sides))));
    return places;
  }

  Waves waves_of(const Mesh& mesh, const Amplitudes& amplitudes) const {
    std::vector<std::complex<double>> list;
    for (const auto& [m, amplitude] : amplitudes) list.push_back(amplitude);
    Waves waves = Waves::zeros(queue_, mesh);
    waves.set_from_list(sent(places_of(amplitudes, mesh.sides)).as<int>(), std::ssize(list),
                        sent(list).as<double>());
    return waves;
  }

  static auto is_near(const std::vector<double>& expected) {
    return testing::Pointwise(testing::DoubleNear(1e-11), expected);
  }

  std::optional<OwnRunner> runner_;
  ops::Queue queue_{};
};

constexpr std::array kAwkwardSides{Triple{{6, 4, 5}}, Triple{{7, 9, 2}}, Triple{{1, 11, 8}}};

TEST_F(ConformanceFields, WavesOfNoRealFieldGiveTheRealPartOfTheirSum) {
  for (const Triple sides : kAwkwardSides) {
    const Mesh mesh = skewed_mesh(sides);
    const Amplitudes amplitudes = random_amplitudes(sides, 1);
    const Waves waves = waves_of(mesh, amplitudes);
    EXPECT_THAT(read(waves.field(mesh)), is_near(summed(amplitudes, mesh)));
    for (int axis = 0; axis < 3; ++axis)
      EXPECT_THAT(read(waves.derivative(axis)), is_near(summed(amplitudes, mesh, axis)));
  }
}

using StandInFields = ConformanceFields;

TEST_F(StandInFields, AMissingLibrarySaysWhatToInstall) {
  NEEDS_A_FRESH_PROCESS();
  setenv("SMMFORGE_CUFFT", "none", 1);
  const Mesh mesh = skewed_mesh(kAwkwardSides[0]);
  EXPECT_THAT([&] { MeshField::zeros(queue_, mesh).waves(); }, fails_with("install nvidia-cufft"));
}

TEST_F(ConformanceFields, AFieldsListOfWavesSumsToIt) {
  for (const Triple sides : kAwkwardSides) {
    const Mesh mesh = skewed_mesh(sides);
    Amplitudes amplitudes = random_amplitudes(sides, 2);
    const std::vector<double> values = summed(amplitudes, mesh);
    const Buffer list = queue_.scratch<double>(2 * amplitudes.size());
    field_of(mesh, values)
        .waves()
        .copy_to_list(sent(places_of(amplitudes, sides)).as<int>(), sides.product(),
                      list.as<double>());
    const std::vector<double> found = read(list.as<double>(), 2 * amplitudes.size());
    for (size_t i = 0; auto& [m, amplitude] : amplitudes)
      amplitude = {found[i], found[i + 1]}, i += 2;
    EXPECT_THAT(summed(amplitudes, mesh), is_near(values));
  }
}

TEST_F(ConformanceFields, WavesKeepTheirMillerIndicesBetweenMeshes) {
  const Mesh fine = skewed_mesh({{8, 7, 6}});
  const Mesh coarse = skewed_mesh({{4, 5, 6}});
  const Amplitudes few = random_amplitudes(coarse.sides, 3);
  Waves sum = Waves::zeros(queue_, fine);
  sum.add(waves_of(coarse, few));
  EXPECT_THAT(read(sum.field(fine)), is_near(summed(few, fine)));

  const Amplitudes many = random_amplitudes(fine.sides, 4);
  Amplitudes kept;
  for (const auto& [m, amplitude] : few) kept[m] = 3.0 * many.at(m);
  EXPECT_THAT(read(waves_of(fine, many).field(coarse, 3)), is_near(summed(kept, coarse)));
}

TEST_F(ConformanceFields, ABoxWrapsAroundItsMesh) {
  const Mesh mesh = skewed_mesh({{3, 1, 2}});
  MeshField field = MeshField::zeros(queue_, mesh);
  field.add_box({{{-1, 4, 1}}, {{5, 1, 1}}},
                sent(std::vector{1.0, 2.0, 4.0, 8.0, 16.0}).as<double>());
  EXPECT_THAT(read(field), testing::ElementsAre(0, 0, 0, 18, 4, 9));
  const Buffer box = queue_.scratch<double>(8);
  field.cut_box({{{1, 0, -1}}, {{4, 1, 2}}}, box.as<double>());
  EXPECT_THAT(read(box.as<double>(), 8), testing::ElementsAre(4, 9, 18, 4, 0, 0, 0, 0));
}

TEST_F(ConformanceFields, ThePotentialsAndTheVirialAreDerivativesOfTheEnergy) {
  const fields::Functional functional{.pbe_exchange = 0.7, .pbe_correlation = 1, .lyp = 0.2};
  Mesh mesh = skewed_mesh({{6, 5, 4}});
  std::array<std::vector<double>, 2> values;
  for (int spin = 0; spin < 2; ++spin) {
    const Array noise = Array::random(Role::kInput, Type::kF64, mesh.sides.product(), spin);
    for (const double each : noise.as<double>()) values.at(spin).push_back(0.3 + 0.2 * each);
  }
  const auto evaluate = [&] {
    const std::array densities{field_of(mesh, values[0]), field_of(mesh, values[1])};
    return ops::exchange_correlation(functional, densities, {}, true);
  };
  const auto slope = [&](const std::function<void(double)>& change) {
    constexpr double kStep = 1e-5;
    change(kStep);
    const double above = evaluate().energy;
    change(-2 * kStep);
    const double below = evaluate().energy;
    change(kStep);
    return (above - below) / (2 * kStep);
  };
  const ops::ExchangeCorrelation result = evaluate();
  for (int spin = 0; spin < 2; ++spin)
    EXPECT_NEAR(read(result.potentials[spin])[37],
                slope([&](double by) { values.at(spin)[37] += by; }), 1e-8);
  // A shear changes the wave vectors, and keeps the volume.
  EXPECT_NEAR(result.virial[1], slope([&](double by) {
                for (int c = 0; c < 3; ++c) mesh.inverse[0][c] -= by * mesh.inverse[1][c];
              }),
              1e-8);
}

}  // namespace
}  // namespace smmforge::test
