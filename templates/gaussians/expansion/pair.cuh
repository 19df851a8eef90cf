// Goes between a task's part of a block and its polynomial. The GPU and the CPU run this source.
//
// Both primitives are first written in powers of r - P, where P is the centre of their product.
// The product of two such monomials is then a single one, and a derivative is a sum of three. The
// polynomial that leaves here is in steps of the level, and has the task's constant factor in it.
//
// A task has `lanes.count` threads, which share a Scratch. All of them reach every lanes.sync().
#pragma once

#include "gaussians/layout.cuh"
#include "gaussians/polynomial.cuh"

namespace smmforge::kernel::expansion {

using namespace gaussians;

struct Arguments {
  System system;
  const int* powers;  // of each monomial in the order of a basis, with a byte for each axis
  // For each level and degree, [j][k] is the weight of monomial k of the steps in Cartesian j.
  const double* conversions;
  int conversions_each;
  bool is_skewed;
  bool is_tau;
  int added_degree;
  const Index* firsts;
  double* polynomials;
  const double* density;
  double* blocks;   // They are added to, as the next two are.
  double* forces;   // [atom][3], or null
  double* virials;  // [atom][3][3], or null
};

template <int MostL>
struct Scratch {
  static constexpr int kRows = monomials(MostL);
  static constexpr int kStride = kRows | 1;  // Rows and columns both spread over all banks.

  double pairs[kRows * kStride];
  double half[kRows * kStride];  // It is done on one side only.
  double cartesian[monomials(2 * MostL + 4)];
  double in_steps[monomials(2 * MostL + 4)];
};

SMMFORGE_INLINE int power_along(int powers, int axis) { return powers >> 8 * axis & 255; }

SMMFORGE_INLINE int index_of_powers(int powers) {
  return basis_index(power_along(powers, 0), power_along(powers, 1), power_along(powers, 2));
}

template <int MostL, class Lanes>
class Pair {
 public:
  SMMFORGE_INLINE Pair(const Arguments& args, int number, Scratch<MostL>& scratch, Lanes lanes)
      : args_(args),
        task_(args.system.tasks[number]),
        scratch_(scratch),
        lanes_(lanes),
        a_(side_of(0)),
        b_(side_of(1)),
        degree_(a_.l + b_.l + args.added_degree),
        level_(args.system.gaussians[number].level),
        polynomial_(args.polynomials + args.firsts[number]) {
    const double exponent = a_.exponent + b_.exponent;
    a_.toward = b_.exponent / exponent;
    b_.toward = -a_.exponent / exponent;
    double square = 0;
    for (const double apart : task_.apart) square += apart * apart;
    constant_ = SMMFORGE_MATH(exp)(-a_.exponent * a_.toward * square);
  }

  // Writes the coefficients that are to be collocated.
  SMMFORGE_INLINE void expand() {
    read_density();
    each(monomials(degree_), [&](int k) { scratch_.cartesian[k] = 0; });
    // With one monomial of the first side at a time, no two lanes add to the same term.
    for (int m = 0; m < a_.monomials; ++m) {
      for (int first = 0; first < b_.monomials; first += lanes_.count) {
        const int n = smaller(first + lanes_.index, b_.monomials - 1);
        const double density = n == first + lanes_.index ? scratch_.pairs[m * kStride + n] : 0;
        terms_of_function(args_.powers[m], args_.powers[n], density, [&](int k, double weight) {
          if (weight != 0) scratch_.cartesian[index_of_powers(k)] += weight;
          lanes_.sync();
        });
      }
    }
    each(monomials(degree_),
         [&](int k) { stored(k) = multiplicity() * converted<false>(scratch_.cartesian, k); });
  }

  // Adds what the integrated moments give to the block, the forces and the virial.
  SMMFORGE_INLINE void contract() {
    each(monomials(degree_), [&](int k) { scratch_.in_steps[k] = stored(k); });
    each(monomials(degree_),
         [&](int k) { scratch_.cartesian[k] = converted<true>(scratch_.in_steps, k); });
    if (args_.forces != nullptr) add_forces();
    each(a_.monomials, b_.monomials, [&](int m, int n) {
      double sum = 0;
      terms_of_function(args_.powers[m], args_.powers[n], 1,
                        [&](int k, double weight) { sum += weight * moment(k); });
      scratch_.pairs[m * kStride + n] = sum;
    });
    shift_sides<true>();
    add_to_block();
  }

 private:
  static constexpr int kRows = Scratch<MostL>::kRows;
  static constexpr int kStride = Scratch<MostL>::kStride;

  struct Side {
    int l;
    int monomials;
    int functions;
    int first_function;
    int atom_functions;
    const double* weights;  // [function][monomial]
    double exponent;
    double toward;  // This times the task's `apart` leads from the primitive to P.
  };

  SMMFORGE_INLINE Side side_of(int side) const {
    const System& system = args_.system;
    const Set& set = system.sets[system.atoms[task_.atom[side]].first_set + task_.set[side]];
    const int primitive = task_.primitive[side];
    return {set.l,
            monomials(set.l),
            set.functions,
            set.first_function,
            set.atom_functions,
            system.weights + set.first_weight + Index{primitive} * set.functions * monomials(set.l),
            system.exponents[set.first_exponent + primitive],
            0};
  }

  SMMFORGE_INLINE double multiplicity() const { return task_.atom[0] == task_.atom[1] ? 1 : 2; }
  SMMFORGE_INLINE double moment(int k) const { return scratch_.cartesian[index_of_powers(k)]; }

  // The rows of a block belong to the atom with the lower number, and run fastest.
  SMMFORGE_INLINE int stride_a() const {
    return task_.atom[0] <= task_.atom[1] ? 1 : b_.atom_functions;
  }
  SMMFORGE_INLINE int stride_b() const {
    return task_.atom[0] <= task_.atom[1] ? a_.atom_functions : 1;
  }

  SMMFORGE_INLINE Index element(int s, int t) const {
    return task_.block + Index{a_.first_function + s} * stride_a() +
           Index{b_.first_function + t} * stride_b();
  }

  SMMFORGE_INLINE double& stored(int k) const {
    const int powers = args_.powers[k];
    return polynomial_[sweep_index(degree_, power_along(powers, 0), power_along(powers, 1),
                                   power_along(powers, 2))];
  }

  SMMFORGE_INLINE void each(int count, auto body) const {
    SMMFORGE_UNROLL_BY(1)
    for (int i = lanes_.index; i < count; i += lanes_.count) body(i);
    lanes_.sync();
  }

  SMMFORGE_INLINE void each(int rows, int columns, auto body) const {
    each(rows * columns, [&](int i) { body(i / columns, i % columns); });
  }

  static SMMFORGE_INLINE double dot(int count, const double* x, int x_stride, const double* y,
                                    int y_stride) {
    double sum = 0;
    SMMFORGE_UNROLL_BY(4)
    for (int i = 0; i < count; ++i, x += x_stride, y += y_stride) sum += *x * *y;
    return sum;
  }

  // Leaves the density of each pair of monomials of r - P in `pairs`.
  SMMFORGE_INLINE void read_density() {
    for (int first = 0; first < a_.functions; first += kRows) {
      const int rows = smaller(a_.functions - first, kRows);
      each(rows, b_.monomials, [&](int s, int n) {
        scratch_.half[s * kStride + n] = dot(b_.functions, args_.density + element(first + s, 0),
                                             stride_b(), b_.weights + n, b_.monomials);
      });
      each(a_.monomials, b_.monomials, [&](int m, int n) {
        double& pair = scratch_.pairs[m * kStride + n];
        pair = (first > 0 ? pair : 0) + dot(rows, a_.weights + first * a_.monomials + m,
                                            a_.monomials, scratch_.half + n, kStride);
      });
    }
    shift_sides<false>();
  }

  SMMFORGE_INLINE void add_to_block() {
    for (int first = 0; first < a_.functions; first += kRows) {
      const int rows = smaller(a_.functions - first, kRows);
      each(rows, b_.monomials, [&](int s, int n) {
        scratch_.half[s * kStride + n] = dot(a_.monomials, a_.weights + (first + s) * a_.monomials,
                                             1, scratch_.pairs + n, kStride);
      });
      each(rows * b_.functions, [&](int i) {
        const int s = stride_a() == 1 ? i % rows : i / b_.functions;
        const int t = stride_a() == 1 ? i / rows : i % b_.functions;
        lanes_.add(
            args_.blocks + element(first + s, t),
            dot(b_.monomials, scratch_.half + s * kStride, 1, b_.weights + t * b_.monomials, 1));
      });
    }
  }

  // Moves `pairs` from the primitives' own centres to P, or moments the other way.
  template <bool AreMoments>
  SMMFORGE_INLINE void shift_sides() {
    SMMFORGE_UNROLL_BY(1)
    for (int side = 0; side < 2; ++side) {
      each(side == 0 ? b_.monomials : a_.monomials, [&](int line) {
        shift_line<MostL, AreMoments>(side == 0 ? a_.l : b_.l,
                                      scratch_.pairs + line * (side == 0 ? 1 : kStride),
                                      side == 0 ? kStride : 1, side == 0 ? a_.toward : b_.toward);
      });
    }
  }

  // Each angular momentum `l` has its own unrolled code.
  template <int L, bool AreMoments>
  SMMFORGE_INLINE void shift_line(int l, double* line, int stride, double toward) const {
    if constexpr (L > 0) {
      if (l < L) return shift_line<L - 1, AreMoments>(l, line, stride, toward);
    }
    double terms[monomials(L)];
    SMMFORGE_UNROLL
    for (int i = 0; i < monomials(L); ++i) terms[i] = line[i * stride];
    SMMFORGE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double by = toward * task_.apart[axis];
      for_constants<L>([&](int across) {
        SMMFORGE_UNROLL
        for (int u = 0; u <= across; ++u) {
          const auto at = [&](int k) -> double& {
            const int v = across - u;
            return terms[axis == 0   ? basis_index(k, u, v)
                         : axis == 1 ? basis_index(u, k, v)
                                     : basis_index(u, v, k)];
          };
          AreMoments ? shift_moments(L - across, by, at) : shift_coefficients(L - across, by, at);
        }
      });
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < monomials(L); ++i) line[i * stride] = terms[i];
  }

  // Calls term(powers, weight) for the three terms of the derivative of a monomial times a side's
  // Gaussian.
  SMMFORGE_INLINE void terms_of_derivative(double exponent, double toward, int axis, int powers,
                                           double weight, auto term) const {
    const int power = power_along(powers, axis);
    const double offset = toward * task_.apart[axis];
    SMMFORGE_UNROLL_BY(1)
    for (int change = -1; change <= 1; ++change) {
      const double factor = change < 0 ? power : -2 * exponent * (change == 0 ? offset : 1);
      term(powers + larger(change, -power) * (1 << 8 * axis), weight * factor);
    }
  }

  // Does the same for the product of two monomials, or for half that of their gradients.
  SMMFORGE_INLINE void terms_of_function(int m, int n, double weight, auto term) const {
    if (!args_.is_tau) return term(m + n, weight);
    SMMFORGE_UNROLL_BY(1)
    for (int axis = 0; axis < 3; ++axis) {
      terms_of_derivative(a_.exponent, a_.toward, axis, m, weight / 2, [&](int m1, double w1) {
        terms_of_derivative(b_.exponent, b_.toward, axis, n, w1,
                            [&](int n1, double w2) { term(m1 + n1, w2); });
      });
    }
  }

  SMMFORGE_INLINE void add_forces() {
    read_density();
    SMMFORGE_UNROLL_BY(1)
    for (int i = 0; i < 6; ++i) {
      const int side = i / 3;
      const int axis = i % 3;
      const double exponent = side == 0 ? a_.exponent : b_.exponent;
      const double toward = side == 0 ? a_.toward : b_.toward;
      double force = 0;
      double raised[3] = {};  // the same sum with a factor of each component of r - P
      const auto add = [&](int k, double weight) {
        force += weight * moment(k);
        if (args_.virials == nullptr) return;
        SMMFORGE_UNROLL
        for (int e = 0; e < 3; ++e) raised[e] += weight * moment(k + (1 << 8 * e));
      };
      each(a_.monomials, b_.monomials, [&](int row, int column) {
        const int m = args_.powers[row];
        const int n = args_.powers[column];
        terms_of_derivative(exponent, toward, axis, side == 0 ? m : n,
                            -multiplicity() * scratch_.pairs[row * kStride + column],
                            [&](int changed, double weight) {
                              terms_of_function(side == 0 ? changed : m, side == 0 ? n : changed,
                                                weight, add);
                            });
      });
      force = lanes_.sum(force);
      const Index atom = task_.atom[side];
      if (lanes_.index == 0) lanes_.add(args_.forces + 3 * atom + axis, force);
      if (args_.virials == nullptr) continue;
      SMMFORGE_UNROLL
      for (int e = 0; e < 3; ++e) {
        const double element = lanes_.sum(raised[e]) + toward * task_.apart[e] * force;
        if (lanes_.index == 0) lanes_.add(args_.virials + 9 * atom + 3 * e + axis, element);
      }
    }
  }

  // Returns term `k` after a change between Cartesian coordinates and steps, which keeps degrees.
  template <bool AreMoments>
  SMMFORGE_INLINE double converted(const double* terms, int k) const {
    const double* matrix = args_.conversions + Index{level_} * args_.conversions_each;
    int first = 0;
    int count = 1;
    for (int degree = 1; first + count <= k; ++degree) {
      matrix += count * count;
      first += count;
      count = plane_monomials(degree);
    }
    const int own = k - first;
    if (!args_.is_skewed) return constant_ * matrix[own * count + own] * terms[k];
    return constant_ * dot(count, matrix + own * (AreMoments ? count : 1), AreMoments ? 1 : count,
                           terms + first, 1);
  }

  const Arguments& args_;
  const Task& task_;
  Scratch<MostL>& scratch_;
  Lanes lanes_;
  Side a_;
  Side b_;
  int degree_;
  int level_;
  double* polynomial_;
  double constant_;
};

}  // namespace smmforge::kernel::expansion
