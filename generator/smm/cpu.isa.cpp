// Register-tiled products for one instruction set (see generator/cpu/isa.hpp).
//
// A tile of C is a few vectors high and a few columns wide, and stays in registers over a run of
// entries with the same C block. There are no masks: where the rows do not fill the last vector, it
// moves up to overlap the one before, and both compute the same values for the shared rows.
// Complex blocks are treated as real ones of twice the height.
#include <cstdint>
#include <cstring>

#include "generator/smm/cpu.hpp"

namespace smmforge::smm {
namespace {

constexpr Isa kIsa = Isa::SMMFORGE_ISA;
constexpr int kPanelColumns = 96;  // threads share out large blocks by panels this wide
constexpr int kPanelDepth = 256;   // keeps a tile's strip of A in the first-level cache

// Products that add into one C block. Sizes and strides count reals.
template <class R>
struct Run {
  const R* a[kLongestRun];
  const R* b[kLongestRun];
  R* c;
  int count;
  int rows;
  int k;
  std::ptrdiff_t b_down;
  std::ptrdiff_t b_across;
  R alpha_re;
  R alpha_im;
};

// `last` is the offset of the tile's last vector from `row`.
struct Place {
  int row;
  int last;
  int col;
  int first_k;
  int end_k;
};

template <class R, bool Complex, int Lanes>
struct Tiles {
  using Vector = typename VectorOf<R, Lanes>::Type;
  static constexpr int kParts = Complex ? 2 : 1;
  static constexpr bool kFullWidth = Lanes * sizeof(R) == vector_bytes(kIsa);
  // A narrower vector serves only blocks too low for the next wider one.
  static constexpr int kMostVectors = kFullWidth ? most_vectors(kIsa) : 2;

  static constexpr int most_columns(int vectors) {
    const int fit = (vector_registers(kIsa) - vectors - 1) / (vectors * kParts);
    return fit < 6 ? fit : 6;
  }

  static Vector load(const R* source) {
    Vector vector;
    std::memcpy(&vector, source, sizeof vector);
    return vector;
  }

  static Vector times_i(Vector vector) {
    Vector turned{};
#pragma GCC unroll 16
    for (int lane = 0; lane + 1 < Lanes; lane += 2) {
      turned[lane] = -vector[lane + 1];
      turned[lane + 1] = vector[lane];
    }
    return turned;
  }

  template <int Vectors, int Columns>
  static void tile(const Run<R>& run, Place place) {
    const auto offset = [&](int v) { return v + 1 < Vectors ? v * Lanes : place.last; };
    const std::ptrdiff_t rows = run.rows;
    Vector sums[Columns * kParts][Vectors] = {};
    for (int entry = 0; entry < run.count; ++entry) {
      const R* a = run.a[entry] + place.row + place.first_k * rows;
      const R* b = run.b[entry] + place.col * run.b_across + place.first_k * run.b_down;
      for (int k = place.first_k; k < place.end_k; ++k, a += rows, b += run.b_down) {
        Vector column[Vectors];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) column[v] = load(a + offset(v));
#pragma GCC unroll 12
        for (int j = 0; j < Columns * kParts; ++j) {
          const R factor = b[j / kParts * run.b_across + j % kParts];
#pragma GCC unroll 4
          for (int v = 0; v < Vectors; ++v) sums[j][v] += column[v] * factor;
        }
      }
    }
#pragma GCC unroll 6
    for (int j = 0; j < Columns; ++j) {
      R* c = run.c + place.row + (place.col + j) * rows;
      Vector results[Vectors];  // all loaded before any is stored, because of the overlap
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        Vector sum = sums[j * kParts][v];
        if constexpr (Complex) sum += times_i(sums[j * kParts + 1][v]);
        results[v] = load(c + offset(v)) + sum * run.alpha_re;
        if constexpr (Complex) results[v] += times_i(sum) * run.alpha_im;
      }
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) std::memcpy(c + offset(v), &results[v], sizeof(Vector));
    }
  }

  template <int Vectors, int Columns = most_columns(Vectors)>
  static void tile_of_width(const Run<R>& run, Place place, int columns) {
    if constexpr (Columns > 1) {
      if (columns < Columns) return tile_of_width<Vectors, Columns - 1>(run, place, columns);
    }
    tile<Vectors, Columns>(run, place);
  }

  template <int Vectors = kMostVectors>
  static void strip(const Run<R>& run, Place place, int vectors, int end_col) {
    if constexpr (Vectors > 1) {
      if (vectors < Vectors) return strip<Vectors - 1>(run, place, vectors, end_col);
    }
    constexpr int kMost = most_columns(Vectors);
    while (place.col < end_col) {
      // The last two tiles share what is left, since a narrow tile is slow.
      const int left = end_col - place.col;
      const int columns = left <= kMost ? left : (left < 2 * kMost ? (left + 1) / 2 : kMost);
      tile_of_width<Vectors>(run, place, columns);
      place.col += columns;
    }
  }

  static void panel(const Run<R>& run, int height, int first_col, int end_col) {
    if constexpr (Lanes > kParts) {
      if (run.rows < Lanes) {
        return Tiles<R, Complex, Lanes / 2>::panel(run, height, first_col, end_col);
      }
    }
    for (int first_k = 0; first_k < run.k; first_k += kPanelDepth) {
      const int end_k = run.k < first_k + kPanelDepth ? run.k : first_k + kPanelDepth;
      // From the bottom up, so that an overlapping last vector has its neighbour in its own tile.
      int end_row = run.rows;
      for (int left = (run.rows + Lanes - 1) / Lanes; left > 0;) {
        const int vectors = left <= height ? left : (left < 2 * height ? (left + 1) / 2 : height);
        left -= vectors;
        const int row = left * Lanes;
        strip(run, {row, end_row - row - Lanes, first_col, first_k, end_k}, vectors, end_col);
        end_row = row;
      }
    }
  }
};

template <class R>
void prefetch_block(const R* block, int reals) {
  constexpr int kLine = 64 / sizeof(R);
  constexpr int kMost = 8 * kLine;  // the hardware takes over on longer blocks
  for (int i = 0; i < reals + kLine - 1 && i < kMost; i += kLine) __builtin_prefetch(block + i);
}

template <class R, bool Complex>
class StackWalk {
  static constexpr int kParts = Complex ? 2 : 1;
  static constexpr int kLookAhead = 4;

  struct Entry {
    int m;
    int n;
    int k;
    const R* a;
    const R* b;
    R* c;
  };

 public:
  StackWalk(const Arguments& args, CpuTuning tuning, int part, int parts)
      : args_(args), tuning_(tuning), part_(part), parts_(parts) {}

  void walk() const {
    Run<R> run;
    run.alpha_re = static_cast<R>(args_.alpha_re);
    run.alpha_im = static_cast<R>(args_.alpha_im);
    for (int position = 0; position < args_.count; position += run.count) {
      const Entry first = read(position);
      const bool transposed = first.n <= args_.transpose_limit && first.k <= args_.transpose_limit;
      run.c = first.c;
      run.rows = first.m * kParts;
      run.k = first.k;
      run.b_down = transposed ? first.n * kParts : kParts;
      run.b_across = transposed ? kParts : first.k * kParts;
      collect(position, first, run);
      for (int col = 0; col < first.n && first.m > 0; col += kPanelColumns) {
        if (!is_mine(first, col / kPanelColumns)) continue;
        const int end_col = first.n < col + kPanelColumns ? first.n : col + kPanelColumns;
        Tiles<R, Complex, vector_bytes(kIsa) / sizeof(R)>::panel(run, tuning_.vectors, col,
                                                                 end_col);
      }
    }
  }

 private:
  Entry read(int position) const {
    const int* fields = args_.stack + static_cast<std::ptrdiff_t>(position) * args_.stride;
    const int* offsets = args_.mixed != 0 ? fields + 3 : fields;
    const auto reals = [&](int i) {
      return std::ptrdiff_t{offsets[i] - args_.index_base} * kParts;
    };
    return {args_.mixed != 0 ? fields[0] : args_.m,    args_.mixed != 0 ? fields[1] : args_.n,
            args_.mixed != 0 ? fields[2] : args_.k,    static_cast<const R*>(args_.a) + reals(0),
            static_cast<const R*>(args_.b) + reals(1), static_cast<R*>(args_.c) + reals(2)};
  }

  // A panel of a C block has one owner, who adds to it in stack order. So there are no atomics,
  // and the bits of the result do not depend on the number of threads.
  bool is_mine(const Entry& entry, int panel) const {
    if (parts_ == 1) return true;
    const uint64_t hash = reinterpret_cast<uintptr_t>(entry.c) * 0x9e3779b97f4a7c15;
    return static_cast<int>(((hash >> 40) + panel) % parts_) == part_;
  }

  void collect(int position, const Entry& first, Run<R>& run) const {
    for (run.count = 0; run.count < tuning_.run && position < args_.count; ++position) {
      const Entry entry = read(position);
      if (entry.c != first.c || entry.m != first.m || entry.n != first.n || entry.k != first.k)
        break;
      run.a[run.count] = entry.a;
      run.b[run.count++] = entry.b;
      if (position + kLookAhead >= args_.count) continue;
      const Entry later = read(position + kLookAhead);
      if (!is_mine(later, 0)) continue;
      prefetch_block(later.a, later.m * later.k * kParts);
      prefetch_block(later.b, later.n * later.k * kParts);
      if (later.c != entry.c) prefetch_block(later.c, later.m * later.n * kParts);
    }
  }

  const Arguments& args_;
  CpuTuning tuning_;
  int part_;
  int parts_;
};

}  // namespace

template <>
void cpu_multiply_share<kIsa>(Type type, CpuTuning tuning, const Arguments& args, int part,
                              int parts) {
  if (type == Type::kF64) StackWalk<double, false>(args, tuning, part, parts).walk();
  if (type == Type::kF32) StackWalk<float, false>(args, tuning, part, parts).walk();
  if (type == Type::kC64) StackWalk<float, true>(args, tuning, part, parts).walk();
  if (type == Type::kC128) StackWalk<double, true>(args, tuning, part, parts).walk();
}

}  // namespace smmforge::smm
