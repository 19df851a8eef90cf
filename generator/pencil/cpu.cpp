// The pencil operations on a CPU. A move goes by squares of one width in i and j, whose rows are
// consecutive in every layout.
#include <algorithm>
#include <cstring>

#include "generator/cpu/isa.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "generator/pencil/family.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace smmforge::pencil {
namespace {

using namespace kernel::pencil;
using kernel::Index;

constexpr double kPointsPerThread = 1e5;
constexpr Index kUncachedBytes = 16 << 20;
constexpr int kWidest = 128;

template <class T>
struct Square {
  T* corner;
  Index pitch;
  bool along_j;
};

template <class T>
Square<T> square_of(const Arguments& args, Layout layout, void* field, Extent at) {
  const Map map = map_of(layout, args.route.order, args.route.width, args.box);
  const bool along_j = runs_along_j(layout, args.route.order);
  return {static_cast<T*>(field) + map.at(at.x, at.y, at.z), along_j ? map.i_lane : map.j_lane,
          along_j};
}

// Past the caches, a store that does not first read its line saves a third of the traffic.
template <class T>
void write_row(T* to, const T* from, int count, [[maybe_unused]] bool uncached) {
#ifdef __SSE2__
  if (uncached && (reinterpret_cast<uintptr_t>(to) | count * sizeof(T)) % 16 == 0) {
    for (size_t i = 0; i < count * sizeof(T) / 16; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i));
    }
    return;
  }
#endif
  std::copy_n(from, count, to);
}

// By small squares, a vector a side.
template <class T>
void turn_square(Square<T> from, T* turned, int width) {
  constexpr int kLanes = 16 / sizeof(T);
  using Vector = typename VectorOf<T, kLanes>::Type;
  const auto low = [](Vector x, Vector y) {
    if constexpr (kLanes == 2) return Vector{x[0], y[0]};
    if constexpr (kLanes == 4) return Vector{x[0], y[0], x[1], y[1]};
  };
  const auto high = [](Vector x, Vector y) {
    if constexpr (kLanes == 2) return Vector{x[1], y[1]};
    if constexpr (kLanes == 4) return Vector{x[2], y[2], x[3], y[3]};
  };
  for (int first_row = 0; first_row < width; first_row += kLanes) {
    for (int first_col = 0; first_col < width; first_col += kLanes) {
      // The last ones overlap their neighbours where the width is no multiple of a vector.
      const int row = std::min(first_row, width - kLanes);
      const int col = std::min(first_col, width - kLanes);
      std::array<Vector, kLanes> v;
      for (int i = 0; i < kLanes; ++i)
        std::memcpy(&v[i], from.corner + (row + i) * from.pitch + col, 16);
      if constexpr (kLanes == 2) v = {low(v[0], v[1]), high(v[0], v[1])};
      for (int round = 0; kLanes == 4 && round < 2; ++round) {
        if constexpr (kLanes == 4)
          v = {low(v[0], v[2]), high(v[0], v[2]), low(v[1], v[3]), high(v[1], v[3])};
      }
      for (int i = 0; i < kLanes; ++i) std::memcpy(turned + (col + i) * width + row, &v[i], 16);
    }
  }
}

template <class T>
void move_square(Square<T> from, Square<T> to, int width, bool adds, bool uncached, T* turned) {
  if (from.along_j != to.along_j) {
    turn_square(from, turned, width);
    from = {turned, width, to.along_j};
  }
  for (int row = 0; row < width; ++row) {
    const T* source = from.corner + row * from.pitch;
    T* target = to.corner + row * to.pitch;
    if (!adds) write_row(target, source, width, uncached);
    for (int col = 0; adds && col < width; ++col) target[col] += source[col];
  }
}

template <class T>
void prefetch(Square<T> square, int width) {
  for (int row = 0; row < width; ++row) {
    for (int col = 0; col < width; col += 64 / sizeof(T))
      __builtin_prefetch(square.corner + row * square.pitch + col, 0, 2);
  }
}

template <class T>
void move_squares(const Arguments& args, bool adds, int64_t begin, int64_t end) {
  const auto [order, width, home, others] = args.route;
  const int across = args.box.x / width;
  const int down = args.box.y / width;
  // The field that is read decides the order: Z has consecutive planes side by side.
  const bool planes_first = (adds ? others[0] : home) == Layout::kZ;
  const auto corner = [&, w = width](int64_t n) {
    const auto flat =
        static_cast<int>(planes_first ? n / args.box.z : n % (int64_t{across} * down));
    return Extent{flat % across * w, flat / across * w,
                  static_cast<int>(planes_first ? n % args.box.z : n / across / down)};
  };
  const bool uncached = points_in(args.box) * Index{sizeof(T)} > kUncachedBytes;
  std::array<T, size_t{kWidest} * kWidest> turned;
  for (int64_t n = begin; n < end; ++n) {
    const Square<T> mine = square_of<T>(args, home, args.home, corner(n));
    if (!adds && home == Layout::kC && n + across < end) {
      // A row of squares is consecutive, and memory serves it best in that order.
      prefetch(Square<T>{static_cast<T*>(args.home) + (n + across) * width * width, width, false},
               width);
    } else if (!adds && n + 1 < end) {
      prefetch(square_of<T>(args, home, args.home, corner(n + 1)), width);
    }
    for (int i = 0; i < 2 && others[i] != Layout::kNone; ++i) {
      const Square<T> other = square_of<T>(args, others[i], args.others[i], corner(n));
      move_square(adds ? other : mine, adds ? mine : other, width, adds, uncached, turned.data());
    }
  }
#ifdef __SSE2__
  _mm_sfence();
#endif
}

// Each plane's sum goes to args.sums, so the result does not depend on the number of threads.
template <class T>
void dot_planes(const Arguments& args, int64_t begin, int64_t end) {
  const int width = args.route.width;
  for (auto k = static_cast<int>(begin); k < end; ++k) {
    std::array<double, kWidest> sums{};
    for (int j = 0; j < args.valid.y; j += width) {
      for (int i = 0; i < args.valid.x; i += width) {
        const Square<T> x = square_of<T>(args, args.route.home, args.home, {i, j, k});
        const Square<T> y = square_of<T>(args, args.route.home, args.others[0], {i, j, k});
        const std::array left{std::min(width, args.valid.x - i), std::min(width, args.valid.y - j)};
        for (int row = 0; row < left[x.along_j ? 0 : 1]; ++row) {
          for (int col = 0; col < left[x.along_j ? 1 : 0]; ++col) {
            sums[col] += double{x.corner[row * x.pitch + col]} * y.corner[row * x.pitch + col];
          }
        }
      }
    }
    args.sums[k] = 0;
    for (const double sum : sums) args.sums[k] += sum;
  }
}

template <class T>
void pack_halos(const Arguments& args, int64_t begin, int64_t end) {
  const Index width = args.route.width;
  const Index length = width * args.depth;
  for (int64_t group = begin; group < end; ++group) {
    const T* line = static_cast<T*>(args.home) + group * width * along(args.route.home, args.box);
    std::copy_n(line, length, static_cast<T*>(args.others[0]) + group * length);
    std::copy_n(line + width * along(args.route.home, args.valid) - length, length,
                static_cast<T*>(args.others[1]) + group * length);
  }
}

template <class T>
void run_typed(Operation operation, const Arguments& args, ThreadPool& pool) {
  const Index points = points_in(args.box);
  const Index width = args.route.width;
  const double threads = static_cast<double>(points) / kPointsPerThread;
  if (operation <= Operation::kAdd) {
    pool.run_over(points / width / width, threads, [&](int64_t begin, int64_t end) {
      move_squares<T>(args, operation == Operation::kAdd, begin, end);
    });
  } else if (operation == Operation::kAxpby) {
    pool.run_over(points, threads,
                  [&, alpha = static_cast<T>(args.alpha), beta = static_cast<T>(args.beta)](
                      int64_t begin, int64_t end) {
                    T* y = static_cast<T*>(args.home);
                    const T* x = static_cast<T*>(args.others[0]);
                    for (int64_t e = begin; e < end; ++e) y[e] = alpha * x[e] + beta * y[e];
                  });
  } else if (operation == Operation::kHalo) {
    pool.run_over(halo_length(args.route.home, args.box, 1) / width, threads / 8,
                  [&](int64_t begin, int64_t end) { pack_halos<T>(args, begin, end); });
  } else if (operation == Operation::kDot) {
    pool.run_over(args.valid.z, threads,
                  [&](int64_t begin, int64_t end) { dot_planes<T>(args, begin, end); });
  } else {
    *args.result = 0;
    for (int k = 0; k < args.valid.z; ++k) *args.result += args.sums[k];
  }
}

}  // namespace

void run_on_cpu(Operation operation, Type type, const Arguments& args, ThreadPool& pool) {
  (is_double(type) ? run_typed<double> : run_typed<float>)(operation, args, pool);
}

}  // namespace smmforge::pencil
