// Dense matrices that are built from their eigenvalues and eigenvectors, so that any function of
// them is known without iterating.
#pragma once

#include <numeric>
#include <random>

#include "runtime/ops/matrix/exchange.hpp"

namespace smmforge::test {

using ops::Queue;
using ops::Symmetry;

// Column-major.
struct Square {
  explicit Square(int n) : side(n), values(static_cast<size_t>(n) * n) {}

  ops::Number& operator()(int i, int j) { return values[static_cast<size_t>(j) * side + i]; }
  ops::Number operator()(int i, int j) const { return values[static_cast<size_t>(j) * side + i]; }

  Square operator*(const Square& other) const {
    Square product(side);
    for (int j = 0; j < side; ++j) {
      for (int k = 0; k < side; ++k) {
        const ops::Number factor = other(k, j);
        for (int i = 0; i < side && factor != 0.0; ++i) product(i, j) += (*this)(i, k) * factor;
      }
    }
    return product;
  }

  // NaN if any element is.
  double largest_difference(const Square& other) const {
    double largest = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const double apart = std::abs(values[i] - other.values[i]);
      if (apart > largest || std::isnan(apart)) largest = apart;
    }
    return largest;
  }

  ops::Matrix on(const Queue& queue, Type type, Symmetry symmetry,
                 const std::vector<int>& sizes) const {
    return with_type(type, [&]<class T>(T /*zero*/) {
      std::vector<T> typed(values.size());
      std::ranges::transform(values, typed.begin(), narrowed<T>);
      return ops::from_dense(queue, type, symmetry, sizes, sizes,
                             {typed.data(), 1, side, ops::Memory::kHost});
    });
  }

  static Square of(const ops::Matrix& matrix) {
    Square square(static_cast<int>(matrix.rows()));
    with_type(matrix.type(), [&]<class T>(T /*zero*/) {
      std::vector<T> typed(square.values.size());
      ops::to_dense(matrix, {typed.data(), 1, square.side, ops::Memory::kHost});
      std::ranges::copy(typed, square.values.begin());
    });
    return square;
  }

  int side;
  std::vector<ops::Number> values;
};

class Eigensystem {
 public:
  // The vectors are sweeps of small rotations of neighbours, so they fall off as orbitals do.
  Eigensystem(std::vector<double> eigenvalues, Type type, uint64_t seed)
      : values_(std::move(eigenvalues)), vectors_(static_cast<int>(values_.size())) {
    std::mt19937_64 random(seed);
    std::shuffle(values_.begin(), values_.end(), random);
    std::uniform_real_distribution<double> angle(-0.5, 0.5);
    const int n = vectors_.side;
    for (int i = 0; i < n; ++i) vectors_(i, i) = 1;
    for (int step = 0; step < 3 * (n - 1); ++step) {
      const int i = step % (n - 1);
      const double turn = angle(random);
      const ops::Number sine =
          std::sin(turn) * std::polar(1.0, is_complex(type) ? 6 * angle(random) : 0);
      for (int j = 0; j < n; ++j) {
        const ops::Number upper = vectors_(i, j);
        vectors_(i, j) = std::cos(turn) * upper + sine * vectors_(i + 1, j);
        vectors_(i + 1, j) = std::cos(turn) * vectors_(i + 1, j) - std::conj(sine) * upper;
      }
    }
  }

  template <class Function = std::identity>
  Square matrix(const Function& function = {}) const {
    Square scaled_adjoint(vectors_.side);
    for (int i = 0; i < vectors_.side; ++i) {
      const double value = function(values_[i]);
      for (int j = 0; j < vectors_.side; ++j)
        scaled_adjoint(i, j) = value * std::conj(vectors_(j, i));
    }
    return vectors_ * scaled_adjoint;
  }

 private:
  std::vector<double> values_;
  Square vectors_;
};

// `count` values from `first` to `last`, after those in `before`.
inline std::vector<double> evenly(int count, double first, double last,
                                  std::vector<double> before = {}) {
  for (int i = 0; i < count; ++i)
    before.push_back(first + (last - first) * i / std::max(count - 1, 1));
  return before;
}

// H c = e S c, with `occupied` energies up to -0.3 and the rest from 0.1.
struct ModelInsulator {
  ModelInsulator(int side, int occupied, Type type)
      : overlap(evenly(side, 0.2, 3), type, 1),
        energies(evenly(side - occupied, 0.1, 2, evenly(occupied, -1, -0.3)), type, 2),
        s(overlap.matrix()),
        h(between(0.5, energies.matrix())),
        p(between(-0.5, energies.matrix([](double energy) { return energy < 0 ? 1 : 0; }))) {}

  Square overlap_to(double power) const {
    return overlap.matrix([&](double value) { return std::pow(value, power); });
  }
  Square between(double power, const Square& middle) const {
    const Square outer = overlap_to(power);
    return outer * middle * outer;
  }

  Eigensystem overlap;
  Eigensystem energies;
  Square s;
  Square h;
  Square p;
};

}  // namespace smmforge::test
