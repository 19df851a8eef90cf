// Blocks, diagonals, elementwise products, scaling, types and files, through the C++ API.
#include <random>

#include "runtime/ops/blocks/values.hpp"
#include "smmforge_matrix.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {
namespace {

class ConformanceElements : public OnDevice {
 protected:
  static constexpr int kSide = 44;

  void SetUp() override {
    OnDevice::SetUp();
    if (place() == Place::kShim) setenv("SMMFORGE_JIT", "off", 1);
  }

  // Whole numbers, so that every result is exact.
  template <class T>
  std::vector<T> numbers(int count) {
    std::vector<T> made(count);
    for (T& number : made) number = narrowed<T>({random() % 9 - 4.0, random() % 9 - 4.0});
    return made;
  }

  // The blocks (0, 3) and (3, 0) are absent.
  template <class T>
  std::vector<T> dense_with(smmforge_symmetry symmetry) {
    const std::vector<T> drawn = numbers<T>(kSide * kSide);
    return each_element<T>([&](int i, int j) {
      if (std::min(i, j) < 3 && std::max(i, j) >= 40) return T{};
      const T mirror = symmetry == SMMFORGE_HERMITIAN
                           ? narrowed<T>(std::conj(ops::Number(drawn[j + i * kSide])))
                           : drawn[j + i * kSide];
      constexpr std::array<float, 4> kSigns{0, 1, -1, 1};
      return drawn[i + j * kSide] + T(kSigns.at(symmetry)) * mirror;
    });
  }

  template <class T>
  static std::vector<T> each_element(const std::function<T(int, int)>& element) {
    std::vector<T> made(kSide * kSide);
    for (int e = 0; e < kSide * kSide; ++e) made[e] = element(e % kSide, e / kSide);
    return made;
  }

  template <class T>
  void check_all(const Context& context, smmforge_symmetry of_x, smmforge_symmetry of_y) {
    const std::vector<T> x = dense_with<T>(of_x);
    const std::vector<T> y = dense_with<T>(of_y);
    const auto a = BlockMatrix<T>::from_dense(context, {sizes, sizes, of_x}, x.data());
    const auto b = BlockMatrix<T>::from_dense(context, {sizes, sizes, of_y}, y.data());
    const auto at = [&](int i, int j) { return x[i + j * kSide]; };
    EXPECT_EQ(a.multiply_elements(b).to_dense(),
              each_element<T>([&](int i, int j) { return at(i, j) * y[i + j * kSide]; }));
    const std::vector<T> left = numbers<T>(kSide);
    for (const std::vector<T>& right : {left, numbers<T>(kSide)}) {
      EXPECT_EQ(a.scaled(left, right).to_dense(),
                each_element<T>([&](int i, int j) { return left[i] * at(i, j) * right[j]; }));
    }
    EXPECT_EQ(a.template as<ops::Number>().to_dense(), each_element<ops::Number>(at));
    EXPECT_EQ(a.template as<float>().to_dense(), each_element<float>([&](int i, int j) {
                return static_cast<float>(std::real(at(i, j)));
              }));
    EXPECT_EQ(a.diagonal()[41], at(41, 41));
    EXPECT_EQ(a.block(2, 0)[5 + 2 * 37], at(8, 2));
    EXPECT_EQ(a.block(0, 2)[2 + 5 * 3], at(2, 8));
    EXPECT_EQ(a.block(3, 0), std::vector<T>(12));

    const std::string file = scratch_folder() / "a.mtx";
    a.write(file);
    EXPECT_EQ(BlockMatrix<T>::read(context, file).shape().col_sizes, sizes);
    EXPECT_EQ(BlockMatrix<T>::read(context, file, {40, 4}).to_dense(), x);
  }

  const std::vector<int32_t> sizes{3, 0, 37, 4};
  std::mt19937 random{1};
};

TEST_F(ConformanceElements, AreThoseOfTheDenseMatrixInEveryTypeAndSymmetry) {
  const Context context;
  check_all<std::complex<double>>(context, SMMFORGE_HERMITIAN, SMMFORGE_GENERAL);
  if (place() == Place::kShim) return;  // Each type costs the shim a compile.
  for (int pair = 0; pair < 16; ++pair) {
    SCOPED_TRACE(pair);
    with_type(kTypes.at((pair + pair / 4) % 4), [&]<class T>(T) {
      check_all<T>(context, static_cast<smmforge_symmetry>(pair % 4),
                   static_cast<smmforge_symmetry>(pair / 4));
    });
  }
}

TEST_F(ConformanceElements, ARealOperandMeetsAComplexOneOfItsPrecision) {
  if (place() == Place::kShim) GTEST_SKIP() << "this needs no other kernel";
  const Context context;
  const std::array values{1.0, 2.0, 2.0, 3.0};
  const auto real =
      BlockMatrix<double>::from_dense(context, {{1, 1}, {1, 1}, SMMFORGE_SYMMETRIC}, values.data());
  const auto turned = ops::Number(0, 1) * real.as<ops::Number>();
  const auto product = BlockMatrix<ops::Number>::made_by([&](auto to) {
    return smmforge_matrix_multiply(real.get(), turned.get(), nullptr, nullptr, to, nullptr);
  });
  EXPECT_EQ(product.diagonal(), (std::vector<ops::Number>{{0, 5}, {0, 13}}));
  std::array<double, 2> dot{};
  EXPECT_EQ(smmforge_matrix_dot(real.as<float>().get(), turned.get(), dot.data()),
            SMMFORGE_INVALID_ARGUMENT);
  EXPECT_THAT([&] { real.block(2, 0); }, fails_with("the block row is 2"));
  EXPECT_THAT([&] { real.scaled({1}); }, fails_with("left must have a length of 2"));

  Solver solver;
  const auto [ps, ws] = solver.densities<double>({.h = {real, real},
                                                  .weights = {1, 3},
                                                  .occupied = 4,
                                                  .temperature = 1e-3,
                                                  .energy_weighted = true});
  EXPECT_NEAR(ps[1].trace(), 1, 1e-12);
  EXPECT_NEAR(ws[1].trace(), 2 - std::sqrt(5), 1e-12);
  EXPECT_THAT([&] { solver.densities<double>({.h = {real}, .temperature = -1}); },
              fails_with("temperature is -1"));
}

}  // namespace
}  // namespace smmforge::test
