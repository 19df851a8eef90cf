// smmforge-matrix PART...: operations on matrices, by the wall clock. The parts are liquid,
// precisions, passes, band, purify, and cold=SIZES, which is meant to be first and to have an empty
// cache.
#include <cmath>
#include <cstdio>
#include <utility>

#include "generator/core/words.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/multiply.hpp"
#include "runtime/solvers/solvers.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/data/liquid.hpp"
#include "tuning/data/product_recipe.hpp"

namespace smmforge {
namespace {

using ops::Matrix;
using ops::Symmetry;

constexpr std::array kRouteNames{"", "patches", "stacks", "dense"};

class MatrixBench {
 public:
  explicit MatrixBench(Jit jit)
      : context_(with(jit)), queue_(matrix_queue(context_, nullptr, Type::kF64)) {}

  // Nothing is remembered from one repetition to the next, and the operand's norms are not known.
  void liquid() {
    for (const auto& [side, sizes] :
         {std::pair(10, std::vector{23}), std::pair(8, std::vector{13, 5, 5}),
          std::pair(10, std::vector{8})}) {
      for (const Symmetry symmetry : {Symmetry::kGeneral, Symmetry::kSymmetric}) {
        const Liquid liquid(side, sizes, symmetry != Symmetry::kGeneral);
        for (const bool loose : {false, true}) {
          const ops::ProductOptions options{.symmetry = symmetry,
                                            .filter = {.threshold = 1e-6, .loose = loose}};
          square(
              text("liquid of {}, {}{}{}", side * side * side, joined(sizes, " "),
                   symmetry == Symmetry::kGeneral ? "" : ", symmetric", loose ? ", loose" : ""),
              [&] { return matrix_of(liquid.pattern, liquid.values.data(), symmetry); }, options);
        }
      }
    }
    const Liquid shuffled(10, {23}, false, true);
    square("liquid of 1000, 23, in random order",
           [&] { return matrix_of(shuffled.pattern, shuffled.values.data()); }, {.filter = {1e-6}});
  }

  // The liquid of 1,000 with no filter.
  void precisions() {
    const Liquid liquid(10, {23}, false);
    const std::vector<float> floats(liquid.values.begin(), liquid.values.end());
    square("liquid of 1000, f64", [&] { return matrix_of(liquid.pattern, liquid.values.data()); },
           {});
    square("liquid of 1000, f32",
           [&] {
             return from_blocks(queue_, Type::kF32, Symmetry::kGeneral, liquid.pattern,
                                floats.data(), ops::Memory::kHost);
           },
           {});
  }

  void band() {
    for (const size_t rows : {20'000, 200'000}) {
      const std::vector<int> sizes = repeated({13, 5, 5}, rows);
      const ProductRecipe recipe{
          .row_sizes = sizes, .col_sizes = sizes, .depth_sizes = sizes, .band = 16};
      square(text("band of {} block rows", rows), random_matrices(recipe), {.filter = {1e-6}});
    }
  }

  // Of a full matrix with levels near 1 and -1: the median time between two iterations.
  void purify() {
    constexpr int kSize = 23;
    constexpr int kBlocks = 256;
    const std::vector<int> side = repeated({kSize}, kBlocks);
    const Matrix noise =
        random_matrices({.row_sizes = side, .col_sizes = side, .depth_sizes = side})();
    const ProductRecipe diagonal{
        .row_sizes = side, .col_sizes = side, .depth_sizes = side, .band = 1};
    std::vector<double> levels(size_t{kBlocks} * kSize * kSize);
    for (int i = 0; i < kBlocks * kSize; ++i) levels[i * kSize + i % kSize] = i % 2 == 0 ? 1 : -1;
    const Matrix h = ops::sum({{2e-3, noise},
                               {2e-3, transposed(noise)},
                               {1, matrix_of(host_pattern_of(diagonal.pattern(0)), levels.data())}},
                              {.symmetry = Symmetry::kSymmetric});
    for (const double filter : {0.0, 1e-6}) {
      std::vector<double> times;
      auto last = std::chrono::steady_clock::now();
      const auto note = [&](const solvers::Report& /*report*/) {
        const auto now = std::chrono::steady_clock::now();
        times.push_back(std::chrono::duration<double>(now - std::exchange(last, now)).count());
      };
      const Matrix p = solvers::density_matrix(h, {}, kBlocks * kSize / 2, solvers::Method::kTrs4,
                                               {.filter = {filter}, .on_iteration = note})
                           .matrix;
      std::printf("TRS4 on a side of %d, filter %g: %zu iterations of %.1f ms, trace %.6f\n",
                  kBlocks * kSize, filter, times.size(), median(times) * 1e3, trace(p).real());
    }
  }

  // Each counts the bytes that it must read and write, beside a copy of one operand.
  void passes() {
    for (const auto& [sizes, blocks] :
         {std::pair(std::vector{23}, 308), std::pair(std::vector{13, 5, 5}, 924)}) {
      const std::vector<int> side = repeated(sizes, blocks);
      const ProductRecipe recipe{
          .row_sizes = side, .col_sizes = side, .depth_sizes = side, .fills = {0.5, 0.5, 1}};
      const Matrix a = random_matrices(recipe)();
      const Matrix same = random_matrices(recipe)();
      const Matrix other = random_matrices(recipe, 1)();
      const Buffer room = queue_.scratch<double>(a.length());
      const double copy = 2 * bytes(a) / seconds([&] {
                            device_->copy(Direction::kWithinDevice, room.as(), a.values(),
                                          a.length() * sizeof(double), queue_.stream);
                          });
      std::printf("blocks of %s, %.0f MB; a copy moves %.2f TB/s\n", joined(sizes, " ").c_str(),
                  bytes(a) * 1e-6, copy * 1e-12);
      const auto row = [&](const char* name, double moved, const std::function<void()>& work) {
        const double time = seconds(work);
        std::printf("  %-36s %7.3f ms %4.0f%% of a copy\n", name, time * 1e3,
                    100 * moved / time / copy);
      };
      const auto sum_row = [&](const char* name, const std::vector<ops::Term>& terms,
                               ops::SumOptions options = {}) {
        double moved = bytes(sum(terms, options));
        for (const ops::Term& term : terms) moved += bytes(term.operand.matrix);
        row(name, moved, [&] { sum(terms, options); });
      };
      sum_row("multiple", {{2, a}});
      sum_row("shift", {{1, a}}, {.shift = 1});
      sum_row("transpose", {{1, transposed(a)}});
      sum_row("sum, one pattern", {{1, a}, {2, same}});
      sum_row("sum, two patterns", {{1, a}, {2, other}});
      sum_row("sum of three", {{1, a}, {2, same}, {3, other}});
      row("sum, two patterns met anew",
          bytes(a) + bytes(other) + bytes(ops::sum({{1, a}, {2, other}})), [&] {
            context_.memo->forget_all();
            ops::sum({{1, a}, {2, other}});
          });
      const double median = std::sqrt(static_cast<double>(a.length()) / a.blocks() / 3) *
                            (sizes.size() > 1 ? 0.65 : 1);
      row("filter, norms known", 2 * bytes(filtered(a, median)), [&] { filtered(a, median); });
      row("filter, its pattern met anew", 2 * bytes(filtered(a, median)), [&] {
        context_.memo->forget_all();
        filtered(a, median);
      });
      row("block norms", bytes(a),
          [&] { find_norms(queue_, a.type(), *a.pattern(), a.values(), room.as<double>()); });
      row("dot", 2 * bytes(a), [&] { dot(a, same); });
      row("largest element", bytes(a), [&] { norm(a, ops::Norm::kLargestElement); });
      row("Gershgorin bounds", bytes(a), [&] { gershgorin_bounds(a); });
      row("times a vector", bytes(a), [&] {
        multiply_dense(1, a, {same.values(), 1, 0}, 0, {room.as(), 1, 0}, 1);
      });
      row("trace", bytes(a), [&] { trace(a); });
      row("Frobenius norm, block norms known", bytes(a), [&] { norm(a); });
    }
  }

  // From the host's arrays to the finished product: the first time, and once the kernels are there.
  void cold(const std::vector<int>& sizes) {
    for (const int added : {0, 1, 10}) {
      std::vector<int> side = repeated(sizes, 300);
      for (int& size : side) size += added;
      const auto make = random_matrices(
          {.row_sizes = side, .col_sizes = side, .depth_sizes = side, .fills = {0.3, 0.3, 1}});
      ops::ProductReport report;
      const auto product = [&] {
        context_.memo->forget_all();
        const Matrix a = make();
        multiply(a, a, {.filter = {1e-6}}, &report);
        queue_.wait();
      };
      double first = seconds_of(product);
      // The very first counts all since the GPU was opened, as compiles start at once.
      if (added == 0)
        first = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
      await_background();
      product();
      std::printf("blocks of %s, plus %d: first %.1f ms, later %.1f ms, by %s\n",
                  joined(sizes, " ").c_str(), added, first * 1e3, seconds_of(product) * 1e3,
                  kRouteNames.at(static_cast<int>(report.route)));
    }
  }

 private:
  static Settings with(Jit jit) {
    Settings settings = gpu_settings();
    settings.jit = jit;
    return settings;
  }

  static double bytes(const Matrix& matrix) {
    return static_cast<double>(matrix.length()) * sizeof(double);
  }

  Matrix matrix_of(const ops::HostPattern& pattern, const void* values,
                   Symmetry symmetry = Symmetry::kGeneral) const {
    return from_blocks(queue_, Type::kF64, symmetry, pattern, values, ops::Memory::kHost);
  }

  std::function<Matrix()> random_matrices(const ProductRecipe& recipe, int which = 0) const {
    const ops::HostPattern pattern = host_pattern_of(recipe.pattern(which));
    const Array values = Array::random(Role::kInput, Type::kF64, pattern.length, which + 1);
    return [this, pattern, values] { return matrix_of(pattern, values.data()); };
  }

  // For one of ten calls in a row: the median of five such rounds.
  double seconds(const std::function<void()>& work) const {
    constexpr int kCalls = 10;
    std::vector<double> rounds(5);
    for (double& round : rounds) {
      round = seconds_of([&] {
        for (int call = 0; call < kCalls; ++call) work();
        queue_.wait();
      });
    }
    return median(rounds) / kCalls;
  }

  // The best of five. Its distance from the product without a filter is held to the filter.
  void square(const std::string& name, const std::function<Matrix()>& make,
              const ops::ProductOptions& options) const {
    double best = HUGE_VAL;
    ops::ProductReport report;
    std::optional<Matrix> c;
    for (int repetition = 0; repetition < 5; ++repetition) {
      const Matrix a = make();
      c.reset();
      context_.memo->forget_all();
      queue_.wait();
      best = std::min(best, seconds_of([&] {
                        c = multiply(a, a, options, &report);
                        queue_.wait();
                      }));
    }
    const MemoryInfo memory = device_->memory();
    const Matrix a = make();
    const Matrix whole =
        multiply(a, a, {.symmetry = options.symmetry, .route = ops::RouteKind::kStacks});
    if (!(norm(ops::sum({{1, whole}, {-1, *c}}), ops::Norm::kLargestElement) <
          2 * options.filter.threshold + (is_double(a.type()) ? 1e-12 : 1e-4)))
      fail(Code::kInternal, "the square of the {} is wrong", name);
    std::printf("%-44s %-7s %7.2f ms %6.1f GFLOP %5.1f TFLOP/s %8d blocks %6.0f MB in use\n",
                name.c_str(), kRouteNames.at(static_cast<int>(report.route)), best * 1e3,
                report.flops * 1e-9, report.flops / best * 1e-12, c->blocks(),
                static_cast<double>(free_at_first_ - memory.free) * 1e-6);
  }

  std::unique_ptr<Device> device_ = open_gpu(0);
  size_t free_at_first_ = device_->memory().free;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  ops::Context context_;
  ops::Queue queue_;
};

}  // namespace
}  // namespace smmforge

int main(int argc, char** argv) try {
  using namespace smmforge;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const std::string_view part : std::span(argv + 1, argc - 1)) {
    const auto words = split(part, "=,");
    std::vector<int> sizes;
    for (size_t i = 1; i < words.size(); ++i)
      sizes.push_back(parse_number<int>(words[i]).value_or(-1));
    if (part == "liquid") {
      MatrixBench(Jit::kSync).liquid();
    } else if (part == "precisions") {
      MatrixBench(Jit::kSync).precisions();
    } else if (part == "passes") {
      MatrixBench(Jit::kSync).passes();
    } else if (part == "purify") {
      MatrixBench(Jit::kSync).purify();
    } else if (part == "band") {
      MatrixBench(Jit::kSync).band();
    } else if (part.starts_with("cold=") && !sizes.empty()) {
      MatrixBench(Jit::kAsync).cold(sizes);
    } else {
      refuse("'{}' is none of liquid, precisions, passes, band, purify and cold=SIZES", part);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
