// Dense algebra and the orbital transformation, against plain loops on the host.
#include "runtime/ops/dense/algebra.hpp"
#include "runtime/solvers/orbital_transformation.hpp"
#include "tests/support/eigensystem.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"

namespace smmforge::test {
namespace {

using ops::DenseMatrix;
using ops::Number;

// Column-major.
struct HostDense {
  template <class Element>
  HostDense(int64_t m, int64_t n, const Element& element) : rows(m), cols(n), values(m * n) {
    for (int64_t e = 0; e < m * n; ++e) values[e] = element(e % m, e / m);
  }

  explicit HostDense(const DenseMatrix& a) : rows(a.rows()), cols(a.cols()), values(rows * cols) {
    std::vector<double> reals(values.size());
    a.to_host(is_complex(a.type()) ? static_cast<void*>(values.data()) : reals.data());
    if (!is_complex(a.type())) std::ranges::copy(reals, values.begin());
  }

  Number operator()(int64_t i, int64_t j) const { return values[i + j * rows]; }

  // The operation is 0, 1 or 2 for the matrix, its transpose or its adjoint.
  HostDense after(int operation) const {
    if (operation == 0) return *this;
    return {cols, rows, [&](int64_t i, int64_t j) {
              return operation == 2 ? std::conj((*this)(j, i)) : (*this)(j, i);
            }};
  }

  HostDense operator*(const HostDense& b) const {
    return {rows, b.cols, [&](int64_t i, int64_t j) {
              Number sum = 0;
              for (int64_t l = 0; l < cols; ++l) sum += (*this)(i, l) * b(l, j);
              return sum;
            }};
  }

  HostDense mixed(Number own, Number factor, const HostDense& b) const {
    return {rows, cols,
            [&](int64_t i, int64_t j) { return own * (*this)(i, j) + factor * b(i, j); }};
  }

  HostDense within(Triangle triangle, Number outside) const {
    return {rows, cols, [&](int64_t i, int64_t j) {
              return i == j || (i < j) == (triangle == Triangle::kUpper) ? (*this)(i, j) : outside;
            }};
  }

  // It is infinite if either has a NaN.
  double distance(const HostDense& b) const {
    double most = rows == b.rows && cols == b.cols ? 0 : INFINITY;
    for (size_t e = 0; e < values.size() && most < INFINITY; ++e) {
      const double apart = std::abs(values[e] - b.values[e]);
      most = std::isnan(apart) ? INFINITY : std::max(most, apart);
    }
    return most;
  }

  int64_t rows;
  int64_t cols;
  std::vector<Number> values;
};

HostDense host_identity(int64_t n) {
  return {n, n, [](int64_t i, int64_t j) { return i == j ? 1.0 : 0.0; }};
}

// The shim's other tests run without cuBLAS, and a process opens it only once.
#define NEEDS_DENSE_LIBRARIES()                                    \
  if (place() == Place::kShim && ran_in_another_process()) return; \
  ASSERT_TRUE(open_libraries())

class ConformanceDense : public OnDevice {
 protected:
  bool open_libraries() {
    if (place() == Place::kShim)
      setenv("SMMFORGE_CUBLAS", built("tests/standin/libcuda.so.1").c_str(), 1);
    context_ = std::make_unique<ops::Context>(settings);
    queue = {context_.get(), context_->backend->own_stream(nullptr), Lifetime::kOwnStream};
    if (place() == Place::kGpu) ops::warm_up_dense(queue);
    return queue.backend().lapack().open(queue.stream);
  }

  // The libraries change their algorithms with the size, and the stand-ins are slow.
  static std::vector<int> sides() {
    return place() == Place::kGpu ? std::vector{1, 13, 211} : std::vector{1, 13};
  }

  HostDense random(int64_t rows, int64_t cols) {
    std::uniform_real_distribution<double> part(-1, 1);
    return {rows, cols, [&](int64_t /*i*/, int64_t /*j*/) {
              return Number{part(random_), is_complex(type) ? part(random_) : 0};
            }};
  }

  HostDense with_spectrum(const std::vector<double>& values) const {
    const Square square = Eigensystem(values, type, 3).matrix();
    return {square.side, square.side, square};
  }

  // The matrix is a part of a larger one that is full of NaNs, so it has a stride of its own.
  DenseMatrix upload(const HostDense& a) const {
    const HostDense framed(a.rows + 3, a.cols + 1, [&](int64_t i, int64_t j) {
      return i >= 1 && i <= a.rows && j >= 1 ? a(i - 1, j - 1) : NAN;
    });
    std::vector<double> reals(framed.values.size());
    std::ranges::transform(framed.values, reals.begin(), narrowed<double>);
    const void* values =
        is_complex(type) ? static_cast<const void*>(framed.values.data()) : reals.data();
    return DenseMatrix::from_host(queue, type, framed.rows, framed.cols, values)
        .part(1, 1, a.rows, a.cols);
  }

  Number any_factor() const { return {0.5, is_complex(type) ? -2 : 0.0}; }

  // Calls check(side, triangle) for each type.
  void for_each_kind(const std::function<void(int, Triangle)>& check) {
    for (const Type each : {Type::kF64, Type::kC128}) {
      type = each;
      for (const int n : sides()) {
        SCOPED_TRACE(text("{} with a side of {}", name_of(type), n));
        for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) check(n, triangle);
      }
    }
  }

  Type type = Type::kF64;
  Queue queue{};

 private:
  std::unique_ptr<ops::Context> context_;
  std::mt19937_64 random_{7};
};

TEST_F(ConformanceDense, ProductsTakeEveryTransposeAndDoNotReadAResultWithoutBeta) {
  NEEDS_DENSE_LIBRARIES();
  for (const Type each : {Type::kF64, Type::kC128}) {
    type = each;
    for (int operations = 0; operations < 18; ++operations) {
      const int of_a = operations % 3;
      const int of_b = operations / 3 % 3;
      const int inner = operations < 9 ? 7 : 0;
      const HostDense a = random(531, inner);
      const HostDense b = random(inner, 3);
      const HostDense old = random(531, 3);
      const ops::DenseFactor left(upload(a.after(of_a)), of_a > 0, of_a == 2);
      const ops::DenseFactor right(upload(b.after(of_b)), of_b > 0, of_b == 2);
      const DenseMatrix c = upload(old.mixed(NAN, 0, old));
      multiply_into(c, left, right);
      EXPECT_LT(HostDense(c).distance(a * b), 1e-13) << operations;
      assign(c, upload(old));
      multiply_into(c, left, right, any_factor(), -any_factor());
      EXPECT_LT(HostDense(c).distance(old.mixed(-any_factor(), any_factor(), a * b)), 1e-13);
    }
  }
}

TEST_F(ConformanceDense, TrianglesMultiplyAndSolveFromEitherSide) {
  NEEDS_DENSE_LIBRARIES();
  for_each_kind([&](int n, Triangle triangle) {
    const HostDense t = random(n, n).mixed(1.0 / n, 2, host_identity(n));
    for (int kind = 0; kind < 12; ++kind) {
      const int operation = kind % 3;
      const Side side = kind / 3 % 2 == 0 ? Side::kLeft : Side::kRight;
      const bool unit = kind >= 6;
      const HostDense meant(n, n,
                            [&](int64_t i, int64_t j) { return unit && i == j ? 1 : t(i, j); });
      const HostDense factor = meant.within(triangle, 0).after(operation);
      const HostDense b = side == Side::kLeft ? random(n, 5) : random(5, n);
      const HostDense product = side == Side::kLeft ? factor * b : b * factor;
      const ops::DenseFactor stored(upload(t.within(triangle, NAN)), operation > 0, operation == 2);
      const DenseMatrix result = upload(b);
      apply(side, {stored, triangle, false, unit}, result, any_factor());
      EXPECT_LT(HostDense(result).distance(product.mixed(any_factor(), 0, b)), 1e-12) << kind;
      apply(side, {stored, triangle, true, unit}, result, 1.0 / any_factor());
      EXPECT_LT(HostDense(result).distance(b), 1e-12) << kind;
    }
  });
}

TEST_F(ConformanceDense, CholeskyGivesBothFactorsAndTheInverseFromOneTriangle) {
  NEEDS_DENSE_LIBRARIES();
  for_each_kind([&](int n, Triangle triangle) {
    const HostDense a = with_spectrum(evenly(n, 0.1, 3));
    const DenseMatrix factors = upload(a.within(triangle, NAN));
    cholesky(factors, triangle);
    const HostDense both(factors);
    EXPECT_LT(a.distance(both.within(Triangle::kLower, 0) * both.within(Triangle::kUpper, 0)),
              1e-13);
    const HostDense inverse(inverse_from_cholesky(upload(both.within(triangle, NAN)), triangle));
    EXPECT_LT((inverse * a).distance(host_identity(n)), 1e-12);
    keep_triangle(factors, triangle);
    EXPECT_EQ(HostDense(factors).distance(both.within(triangle, 0)), 0);
  });
}

TEST_F(ConformanceDense, EigenvectorsRebuildTheMatrixAndEndInARealElement) {
  NEEDS_DENSE_LIBRARIES();
  for_each_kind([&](int n, Triangle triangle) {
    const std::vector<double> spectrum = evenly(n - n / 3, -1, 2, evenly(n / 3, -2, -2));
    const HostDense a = with_spectrum(spectrum);
    const DenseMatrix vectors = upload(a.within(triangle, NAN));
    const std::vector<double> values = diagonalise(vectors, triangle);
    EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(1e-12), spectrum));
    EXPECT_LT(distance_from_orthonormal(vectors), 1e-12);
    EXPECT_LT(HostDense(from_spectrum(vectors, values)).distance(a), 1e-12);
    for (const Number last : HostDense(vectors.part(n - 1, 0, 1, n)).values)
      EXPECT_EQ(last.imag(), 0);
    scale_and_shift(vectors, 2);
    EXPECT_NEAR(distance_from_orthonormal(vectors), 3, 1e-11);
  });
}

TEST_F(ConformanceDense, BadMatricesAreRefusedWithTheCause) {
  NEEDS_DENSE_LIBRARIES();
  const HostDense indefinite = with_spectrum(evenly(9, -1, 3));
  const DenseMatrix wide = upload(random(2, 3));
  constexpr Triangle kUpper = Triangle::kUpper;
  EXPECT_THAT([&] { cholesky(upload(indefinite), kUpper); }, fails_with("not positive definite"));
  EXPECT_THAT([&] { diagonalise(upload(indefinite.within(Triangle::kLower, NAN)), kUpper); },
              fails_with("not finite"));
  EXPECT_THAT([&] { triangular_inverse(DenseMatrix::constant(queue, type, 3, 3), kUpper); },
              fails_with("singular"));
  EXPECT_THAT([&] { diagonalise(wide, kUpper); }, fails_with("needs a square matrix"));
  EXPECT_THAT([&] { dense_product(wide, wide); }, fails_with("have no product"));
  EXPECT_THAT([&] { wide.part(1, 0, 2, 1); }, fails_with("is not within"));
  EXPECT_THAT([&] { DenseMatrix(queue, Type::kF32, 1, 1); }, fails_with("must be f64 or c128"));
}

using StandInDense = ConformanceDense;

TEST_F(StandInDense, AMissingLibrarySaysWhatToInstallAndProductsDoNotNeedCusolver) {
  NEEDS_A_FRESH_PROCESS();
  setenv("SMMFORGE_CUSOLVER", "none", 1);
  EXPECT_FALSE(open_libraries());
  const HostDense a = with_spectrum(evenly(4, 1, 2));
  EXPECT_LT(HostDense(dense_product(upload(a), upload(a))).distance(a * a), 1e-14);
  EXPECT_THAT([&] { diagonalise(upload(a), Triangle::kUpper); },
              fails_with("install nvidia-cusolver"));
}

TEST_F(StandInDense, AFailureOfCusolverIsReportedAndTheNextCallWorks) {
  NEEDS_DENSE_LIBRARIES();
  const HostDense a = with_spectrum(evenly(4, 1, 2));
  STANDIN(standin_fail_next)("cusolverDnXsyevd", static_cast<CUresult>(6));
  EXPECT_THAT([&] { diagonalise(upload(a), Triangle::kUpper); },
              fails_with("cuSOLVER failed with status 6"));
  EXPECT_NEAR(diagonalise(upload(a), Triangle::kUpper).back(), 2, 1e-14);
}

TEST_F(ConformanceDense, TilesGoToTheirPlacesAndMirrorsAndComeBack) {
  NEEDS_DENSE_LIBRARIES();
  for (const Type each : {Type::kF64, Type::kC128}) {
    type = each;
    const HostDense packed = random(9, 11);
    const DenseMatrix values = duplicate(upload(packed));
    const DenseMatrix whole = DenseMatrix::constant(queue, type, 20, 20);
    ops::Storage storage(queue);
    const std::vector<dense::Tile> list{{0, 9, 0, 0, 4, 11, 0}, {4, 9, 12, 1, 5, 11, -1}};
    const std::span tiles(storage.copy_of(list), list.size());
    spread_tiles(whole, tiles, values.data());
    EXPECT_EQ(HostDense(whole).distance({20, 20,
                                         [&](int64_t i, int64_t j) {
                                           if (i < 4 && j < 11) return packed(i, j);
                                           if (i >= 12 && i < 17 && j >= 1 && j < 12)
                                             return packed(i - 8, j - 1);
                                           return j >= 12 && j < 17 && i >= 1 && i < 12
                                                      ? -packed(j - 8, i - 1)
                                                      : 0;
                                         }}),
              0);
    scale_and_shift(whole.part(12, 0, 8, 20), 0);
    const DenseMatrix back(queue, type, 9, 11);
    collect_tiles(whole, tiles, back.data());
    EXPECT_EQ(HostDense(back).distance(packed), 0);
  }
}

// The energy is the sum of D * C(X), and its slope along a step is taken by central differences.
// The lengths of X reach each form of the divided differences.
TEST_F(ConformanceDense, TransformedOrbitalsAreOrthonormalAndTheGradientIsTheirDerivative) {
  NEEDS_DENSE_LIBRARIES();
  constexpr int kBasis = 17;
  constexpr int kOrbitals = 6;
  const HostDense s = with_spectrum(evenly(kBasis, 0.5, 2));
  const HostDense preconditioner = with_spectrum(evenly(kBasis, 3, 0.2));
  const DenseMatrix factor = upload(s);
  cholesky(factor, Triangle::kUpper);
  const DenseMatrix basis = triangular_inverse(factor, Triangle::kUpper);
  const HostDense c0(basis.first_columns(kOrbitals));
  const HostDense virtuals(basis.part(0, kOrbitals, kBasis, kBasis - kOrbitals));
  solvers::OrbitalTransformation ot(upload(c0), upload(s * c0));
  const auto orbitals_at = [&](const HostDense& x) {
    ot.move_to(upload(x), upload(s * x));
    return HostDense(ot.orbitals());
  };
  const auto dot = [](const HostDense& a, const HostDense& b) {
    return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), Number()).real();
  };
  const HostDense w = preconditioner * (s * c0);
  ot.constrain_by(upload(w));
  for (const double length : {0.0, 1e-7, 0.1, 0.3, 1.5}) {
    const HostDense x = c0.mixed(0, length, virtuals * random(virtuals.cols, kOrbitals));
    const HostDense step = virtuals * random(virtuals.cols, kOrbitals);
    const HostDense d = random(kBasis, kOrbitals);
    const double slope = dot(
        d,
        orbitals_at(x.mixed(1, 1e-5, step)).mixed(5e4, -5e4, orbitals_at(x.mixed(1, -1e-5, step))));
    const HostDense c = orbitals_at(x);
    EXPECT_LT((c.after(1) * s * c).distance(host_identity(kOrbitals)), 1e-12) << length;
    const HostDense g(ot.gradient(upload(d)));
    EXPECT_NEAR(dot(g, step), slope, 1e-7) << length;
    EXPECT_LT(
        (w.after(1) * g).distance(host_identity(kOrbitals).mixed(0, 0, host_identity(kOrbitals))),
        1e-12);
  }
}

}  // namespace
}  // namespace smmforge::test
