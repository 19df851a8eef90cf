// Products with a hacked-ELLPACK matrix for one instruction set (see generator/cpu/isa.hpp).
//
// A vector lane has a row, and 32 rows go together, so that a hack is read in the order of memory.
// A complex element is two lanes.
#include <cstdint>
#include <cstring>
#include <utility>

#include "generator/hll/family.hpp"

namespace smmforge::hll {
namespace {

constexpr Isa kIsa = Isa::SMMFORGE_ISA;
constexpr int kRows = 32;

template <class R, int Parts>
class Product {
 public:
  explicit Product(const Arguments& args)
      : args_(args),
        m_(args.matrix),
        values_(static_cast<const R*>(m_.values)),
        x_(static_cast<const R*>(args.x)) {}

  void of_hacks(int first, int end, bool one_vector) const {
    for (int hack = first; hack < end; ++hack) {
      int row = hack * m_.hack_size;
      const int stop = m_.rows - row < m_.hack_size ? m_.rows : row + m_.hack_size;
      int64_t slot = m_.hack_offsets[hack];
      for (; reads_ && one_vector && row + kRows <= stop; row += kRows, slot += kRows)
        rows_together(row, slot);
      for (; row < stop; ++row, ++slot) {
        int column = 0;
        for (; column + 4 <= args_.columns; column += 4) columns_together<4>(row, slot, column);
        for (; column < args_.columns; ++column) columns_together<1>(row, slot, column);
      }
    }
  }

 private:
  // Wider vectors would gain nothing, since x is read one element at a time.
  static constexpr int kLanes = (kIsa == Isa::kPortable ? 16 : 32) / sizeof(R);
  static constexpr int kVectors = kRows * Parts / kLanes;
  static constexpr int kAhead = 128;  // slots
  using Vector = typename VectorOf<R, kLanes>::Type;
  using Lanes = std::make_integer_sequence<int, kLanes>;

  // The elements of x that the lanes need.
  template <int... Lane>
  Vector gather(const int* columns, std::integer_sequence<int, Lane...> /*lanes*/) const {
    if constexpr (Parts == 1) {
      return Vector{x_[int64_t{columns[Lane]} - 1]...};
    } else if constexpr (sizeof(R) == 4) {
      return reinterpret_cast<Vector>(
          gather_pairs(columns, std::make_integer_sequence<int, kLanes / 2>{}));
    } else if constexpr (kLanes == 2) {
      return element<Vector>(columns[0]);
    } else {
      using Half = typename VectorOf<R, 2>::Type;
      const Half low = element<Half>(columns[0]);
      const Half high = element<Half>(columns[1]);
      return Vector{low[0], low[1], high[0], high[1]};
    }
  }

  template <int... Row>
  auto gather_pairs(const int* columns, std::integer_sequence<int, Row...> /*rows*/) const {
    return typename VectorOf<double, kLanes / 2>::Type{element<double>(columns[Row])...};
  }

  template <class Whole>
  Whole element(int column) const {
    Whole whole;
    std::memcpy(&whole, x_ + (int64_t{column} - 1) * Parts, sizeof whole);
    return whole;
  }

  // Padding takes 0 for x, which may hold a NaN.
  template <bool Padded, int... Lane>
  [[gnu::always_inline]] void add_lanes(Vector& sum, int64_t slot, const int* lengths, int t,
                                        std::integer_sequence<int, Lane...> lanes) const {
    Vector value;
    std::memcpy(&value, values_ + slot * Parts, sizeof value);
    Vector x = gather(m_.columns + slot, lanes);
    if constexpr (Padded) x = decltype(x < value){lengths[Lane / Parts]...} > t ? x : Vector{};
    if constexpr (Parts == 1) {
      sum += value * x;
    } else {
      const Vector turned = Vector{value[Lane ^ 1]...} * Vector{R(Lane % 2 * 2 - 1)...};
      sum += value * Vector{x[Lane & ~1]...};
      sum += turned * Vector{x[Lane | 1]...};
    }
  }

  template <bool Padded>
  [[gnu::always_inline]] void step(Vector (&sums)[kVectors], int64_t slot, const int* lengths,
                                   int t) const {
#pragma GCC unroll 32
    for (int v = 0; v < kVectors; ++v) {
      const int row = v * kLanes / Parts;
      if (row * Parts * sizeof(R) % 64 == 0) prefetch(values_ + (slot + row) * Parts, Parts);
      if (row % 16 == 0) prefetch(m_.columns + slot + row, 1);
      add_lanes<Padded>(sums[v], slot + row, lengths + row, t, Lanes{});
    }
  }

  // The address may be past the end.
  template <class T>
  static void prefetch(const T* now, int each) {
    const uintptr_t later = reinterpret_cast<uintptr_t>(now) + sizeof(T) * each * kAhead;
    __builtin_prefetch(reinterpret_cast<const void*>(later));  // NOLINT(performance-no-int-to-ptr)
  }

  void rows_together(int row, int64_t slot) const {
    const int* lengths = m_.lengths + row;
    int shortest = lengths[0];
    int longest = 0;
    for (int i = 0; i < kRows; ++i) {
      shortest = lengths[i] < shortest ? lengths[i] : shortest;
      longest = lengths[i] > longest ? lengths[i] : longest;
    }
    // Past twice the mean length most lanes would be padding.
    const int twice_mean = (m_.starts[row + kRows] - m_.starts[row]) / (kRows / 2);
    const int shared = longest < twice_mean ? longest : twice_mean;
    Vector sums[kVectors] = {};
    int t = 0;
    for (; t < shortest; ++t, slot += m_.hack_size) step<false>(sums, slot, lengths, t);
    for (; t < shared; ++t, slot += m_.hack_size) step<true>(sums, slot, lengths, t);

    R results[kRows * Parts];
#pragma GCC unroll 32
    for (int v = 0; v < kVectors; ++v) std::memcpy(results + v * kLanes, &sums[v], sizeof(Vector));
    for (int i = 0; t < longest && i < kRows; ++i) {
      for (int64_t left = lengths[i] - t, at = slot + i; left > 0; --left, at += m_.hack_size)
        add(results + i * Parts, values_ + at * Parts, x_ + (m_.columns[at] - 1L) * Parts);
    }
    store<kRows>(results, row, 1);
  }

  template <int Width>
  void columns_together(int row, int64_t slot, int first) const {
    const Strides strides = args_.x_strides;
    R sums[Width * Parts] = {};
    for (int t = reads_ ? m_.lengths[row] : 0; t > 0; --t, slot += m_.hack_size) {
      const R* x = x_ + ((m_.columns[slot] - 1) * strides.down + first * strides.across) * Parts;
#pragma GCC unroll 4
      for (int j = 0; j < Width; ++j)
        add(sums + j * Parts, values_ + slot * Parts, x + j * strides.across * Parts);
    }
    const Strides to = args_.y_strides;
    store<Width>(sums, row * to.down + first * to.across, to.across);
  }

  static void add(R* sum, const R* x, const R* y) {
    sum[0] += x[0] * y[0];
    if constexpr (Parts == 2) {
      sum[0] -= x[1] * y[1];
      sum[1] += x[0] * y[1];
      sum[1] += x[1] * y[0];
    }
  }

  template <int Count>
  [[gnu::always_inline]] void store(const R* sums, int64_t offset, int64_t stride) const {
    R results[Count * Parts] = {};
    R* const y = static_cast<R*>(args_.y) + offset * Parts;
    for (int i = 0; i < Count; ++i) add(results + i * Parts, alpha_, sums + i * Parts);
    if (beta_[0] != 0 || beta_[1] != 0) {
      for (int i = 0; i < Count; ++i) add(results + i * Parts, beta_, y + i * stride * Parts);
    }
    for (int i = 0; i < Count * Parts; ++i) y[i / Parts * stride * Parts + i % Parts] = results[i];
  }

  const Arguments& args_;
  const Matrix m_;
  const R* const values_;
  const R* const x_;
  const bool reads_ = args_.alpha[0] != 0 || args_.alpha[1] != 0;
  const R alpha_[2]{static_cast<R>(args_.alpha[0]), static_cast<R>(args_.alpha[1])};
  const R beta_[2]{static_cast<R>(args_.beta[0]), static_cast<R>(args_.beta[1])};
};

}  // namespace

template <>
void multiply_hacks<kIsa>(Type type, bool one_vector, const Arguments& args, int first, int end) {
  if (type == Type::kF64) Product<double, 1>(args).of_hacks(first, end, one_vector);
  if (type == Type::kF32) Product<float, 1>(args).of_hacks(first, end, one_vector);
  if (type == Type::kC64) Product<float, 2>(args).of_hacks(first, end, one_vector);
  if (type == Type::kC128) Product<double, 2>(args).of_hacks(first, end, one_vector);
}

}  // namespace smmforge::hll
