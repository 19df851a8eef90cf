#include "runtime/backends/cpu/host_fft.hpp"

#include <complex>
#include <numbers>

namespace smmforge {
namespace {

using Coefficient = std::complex<double>;

// Stockham's mixed-radix transform of several lines at once, which the compiler vectorises.
class LineTransform {
 public:
  static constexpr int kLines = 8;

  LineTransform(int length, int sign)
      : length_(length), roots_(length), data_(length), spare_(length) {
    for (int k = 0; k < length; ++k)
      roots_[k] = std::polar(1.0, sign * 2 * std::numbers::pi * k / length);
  }

  void set(int line, int k, Coefficient value) {
    data_[k].re[line] = value.real();
    data_[k].im[line] = value.imag();
  }

  Coefficient get(int line, int k) const { return {data_[k].re[line], data_[k].im[line]}; }

  void run() {
    for (int done = 1; done < length_;) {
      int radix = 2;
      while (length_ / done % radix != 0) ++radix;
      const int rest = length_ / done / radix;
      for (int k = 0; k < done * radix; ++k) {
        for (int r = 0; r < rest; ++r)
          spare_[k * rest + r] = combined(k % done * radix * rest + r, rest, radix, k * rest);
      }
      std::swap(data_, spare_);
      done *= radix;
    }
  }

 private:
  struct Values {
    std::array<double, kLines> re;
    std::array<double, kLines> im;
  };

  // The sum over j of the value at first + j * stride times root number j * turn.
  Values combined(int first, int stride, int radix, int turn) const {
    Values sum = data_[first];
    for (int j = 1, angle = 0; j < radix; ++j) {
      angle += angle + turn < length_ ? turn : turn - length_;
      const Values& term = data_[first + j * stride];
      const Coefficient root = roots_[angle];
      for (int line = 0; line < kLines; ++line) {
        sum.re[line] += term.re[line] * root.real() - term.im[line] * root.imag();
        sum.im[line] += term.re[line] * root.imag() + term.im[line] * root.real();
      }
    }
    return sum;
  }

  int length_;
  std::vector<Coefficient> roots_;
  std::vector<Values> data_;
  std::vector<Values> spare_;
};

// Transforms `count` lines. read(line, k) gives an input, and write(line, k, value) takes one of
// the first `kept` results.
template <class Read, class Write>
void transform_lines(ThreadPool& pool, int64_t count, int length, int kept, int sign,
                     const Read& read, const Write& write) {
  constexpr double kPointsPerThread = 2e4;
  pool.run_over(count, static_cast<double>(count) * length / kPointsPerThread,
                [&](int64_t begin, int64_t end) {
                  LineTransform lines(length, sign);
                  for (int64_t first = begin; first < end; first += LineTransform::kLines) {
                    const auto together =
                        static_cast<int>(std::min<int64_t>(LineTransform::kLines, end - first));
                    for (int line = 0; line < together; ++line) {
                      for (int k = 0; k < length; ++k) lines.set(line, k, read(first + line, k));
                    }
                    lines.run();
                    for (int line = 0; line < together; ++line) {
                      for (int k = 0; k < kept; ++k) write(first + line, k, lines.get(line, k));
                    }
                  }
                });
}

void transform_y_and_z(ThreadPool& pool, const Fft::Sides& sides, Coefficient* values, int sign) {
  int64_t stride = sides[0] / 2 + 1;
  const int64_t count = stride * sides[1] * sides[2];
  for (const int length : {sides[1], sides[2]}) {
    const auto at = [&](int64_t line, int k) -> Coefficient& {
      return values[line % stride + stride * (k + line / stride * length)];
    };
    transform_lines(pool, count / length, length, length, sign, at,
                    [&](int64_t line, int k, Coefficient value) { at(line, k) = value; });
    stride *= length;
  }
}

}  // namespace

void HostFft::forward(const Sides& sides, const double* field, void* coefficients,
                      Stream /*stream*/) {
  auto* const values = static_cast<Coefficient*>(coefficients);
  const int kept = sides[0] / 2 + 1;
  transform_lines(
      pool_, int64_t{sides[1]} * sides[2], sides[0], kept, -1,
      [&](int64_t line, int k) { return field[line * sides[0] + k]; },
      [&](int64_t line, int k, Coefficient value) { values[line * kept + k] = value; });
  transform_y_and_z(pool_, sides, values, -1);
}

void HostFft::backward(const Sides& sides, void* coefficients, double* field, Stream /*stream*/) {
  auto* const values = static_cast<Coefficient*>(coefficients);
  const int kept = sides[0] / 2 + 1;
  transform_y_and_z(pool_, sides, values, 1);
  transform_lines(
      pool_, int64_t{sides[1]} * sides[2], sides[0], sides[0], 1,
      [&](int64_t line, int k) {
        return k < kept ? values[line * kept + k] : std::conj(values[line * kept + sides[0] - k]);
      },
      [&](int64_t line, int k, Coefficient value) { field[line * sides[0] + k] = value.real(); });
}

}  // namespace smmforge
