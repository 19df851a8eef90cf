// Each product goes to the stack multiply's tiles, which are column-major, as C' = B' * A'. A
// matrix that they cannot take where it lies passes through a thread's scratch, and so stays in its
// cache.
#include "generator/smm/cpu.hpp"

#include <algorithm>

#include "generator/batch/family.hpp"
#include "generator/cpu/thread_pool.hpp"

namespace smmforge::batch {
namespace {

struct Matrices {
  Strides strides;
  int rows;
  int cols;

  bool by_rows() const {
    return (cols == 1 || strides.across == 1) && (rows == 1 || strides.down == cols);
  }
  bool by_columns() const {
    return Matrices{{0, strides.across, strides.down}, cols, rows}.by_rows();
  }
  int64_t size() const { return int64_t{rows} * cols; }

  // Calls visit(place in row-major order, offset).
  template <class Visit>
  void each(const Visit& visit) const {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) visit(i * cols + j, i * strides.down + j * strides.across);
    }
  }

  template <class T>
  const T* packed(const T* from, T* to) const {
    each([&](int64_t place, int64_t offset) { to[place] = from[offset]; });
    return to;
  }
};

template <class T>
void multiply_all(Type type, const DeviceInfo& device, const Arguments& args, ThreadPool& pool) {
  const Matrices a{args.a_strides, args.m, args.k};
  const Matrices b{args.b_strides, args.k, args.n};
  const Matrices c{args.c_strides, args.m, args.n};
  const bool a_transposed = !a.by_rows() && a.by_columns();
  const int64_t for_a = a.by_rows() || a_transposed ? 0 : a.size();
  const int64_t for_b = b.by_rows() ? 0 : b.size();
  const int64_t for_c = c.by_rows() ? 0 : c.size();
  const double wanted = 2.0 * args.count * args.m * args.n * args.k / smm::kFlopsPerThread;
  const auto parts =
      static_cast<int>(std::clamp<double>(wanted, 1, std::min(args.count, pool.size())));
  std::vector<T> scratch(parts * (for_a + for_b + for_c));
  const Config config = smm::cpu_heuristic(device);

  pool.run(parts, [&](int part, int running) {
    T* const own = scratch.data() + part * (for_a + for_b + for_c);
    const std::array<int, 3> entry{};
    smm::Arguments one{.stack = entry.data(),
                       .alpha_re = 1,
                       .count = 1,
                       .m = args.n,
                       .n = args.m,
                       .k = args.k,
                       .transpose_limit = a_transposed ? smm::kAlwaysTransposed : 0};
    const int64_t end = int64_t{args.count} * (part + 1) / running;
    for (int64_t i = int64_t{args.count} * part / running; i < end; ++i) {
      const T* left = static_cast<const T*>(args.a) + i * a.strides.matrix;
      const T* right = static_cast<const T*>(args.b) + i * b.strides.matrix;
      T* const result = static_cast<T*>(args.c) + i * c.strides.matrix;
      T* const sums = for_c > 0 ? own + for_a + for_b : result;
      one.b = for_a > 0 ? a.packed(left, own) : left;
      one.a = for_b > 0 ? b.packed(right, own + for_a) : right;
      one.c = sums;
      std::fill_n(sums, c.size(), T{});
      with_isa(device.isa, [&](auto isa) {
        smm::cpu_multiply_share<isa()>(type, {config[0], config[1]}, one, 0, 1);
      });
      if (for_c > 0) c.each([&](int64_t place, int64_t offset) { result[offset] = sums[place]; });
    }
  });
}

}  // namespace

void run_on_cpu(Type type, const DeviceInfo& device, const Arguments& args, ThreadPool& pool) {
  with_type(type, [&]<class T>(T) { multiply_all<T>(type, device, args, pool); });
}

}  // namespace smmforge::batch
