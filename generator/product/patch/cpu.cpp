#include "generator/product/patch/cpu.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "generator/cpu/thread_pool.hpp"
#include "generator/smm/cpu.hpp"

namespace smmforge::patch {
namespace {

using kernel::Index;
using kernel::pattern::Lists;

// Calls visit(left, right) with the positions of each key that both lists have. One thread merges
// faster than it searches.
template <class Visit>
void each_match(const Lists& a, int row, const Lists& b, int col, const Visit& visit) {
  const int* left = a.keys + a.starts[row];
  const int* right = b.keys + b.starts[col];
  const int* const left_end = a.keys + a.starts[row + 1];
  const int* const right_end = b.keys + b.starts[col + 1];
  // The next key is mostly near, but may be far down a long row.
  const auto skip = [](const int* from, const int* end, int key) {
    return end - from > 8 && from[8] < key ? std::lower_bound(from, end, key) : from + 1;
  };
  while (left != left_end && right != right_end) {
    if (*left < *right) {
      left = skip(left, left_end, *right);
    } else if (*right < *left) {
      right = skip(right, right_end, *left);
    } else {
      visit(static_cast<int>(left++ - a.keys), static_cast<int>(right++ - b.keys));
    }
  }
}

// One thread's products, on their way to the stack kernel.
template <class T>
class Batch {
 public:
  // `mirror` has room for a block, if C has a symmetry.
  Batch(Type type, const Config& config, Isa isa, const CpuArguments& args, T* mirror)
      : type_(type),
        tuning_{config[0], config[1]},
        isa_(isa),
        args_(args.blocks),
        mirror_(mirror) {}

  void add_block(int block) {
    const int row = args_.c.rows[block];
    const int col = args_.c.lists.keys[block];
    const std::span values(static_cast<T*>(args_.c_values) + args_.c.offsets[block],
                           args_.c.lengths[block]);
    if (!args_.scaling.beta_is(1)) {
      for (T& value : values) value = args_.scaling.times_beta(&value);
    }
    if (is_computed(args_.symmetry, row, col)) return add_products(row, col, values.data());
    std::fill_n(mirror_, values.size(), T{});
    add_products(col, row, mirror_);
    const auto reading = mirror_of(args_.symmetry);
    for (int e = 0; e < std::ssize(values); ++e) {
      values[e] =
          values[e] +
          reading(mirror_[reading.place(e, args_.c.row_sizes[row], args_.c.col_sizes[col])]);
    }
  }

 private:
  void add_products(int row, int col, T* c) {
    const auto& [a, b] = std::tie(args_.a, args_.b);
    each_match(a.lists, row, b.lists, col, [&, &x = a, &y = b](int left, int right) {
      if (x.weights != nullptr && x.weights[left] * y.weights[right] < 1) return;
      const Index from_a = x.source.offsets[left];
      const Index from_b = y.source.offsets[right];
      // A stack's offsets are 32-bit, so they count from its first entry.
      constexpr Index kReach = INT32_MAX;
      if (count_ == std::ssize(tasks_) || std::abs(from_a - a_) > kReach ||
          std::abs(from_b - b_) > kReach)
        flush(c);
      if (count_ == 0) std::tie(a_, b_) = std::pair(from_a, from_b);
      tasks_[count_++] = {args_.c.row_sizes[row],
                          args_.c.col_sizes[col],
                          args_.depth_sizes[x.lists.keys[left]],
                          static_cast<int>(from_a - a_),
                          static_cast<int>(from_b - b_),
                          0};
    });
    flush(c);
  }

  void flush(T* c) {
    if (count_ == 0) return;
    const smm::Arguments stack{.stack = tasks_[0].data(),
                               .a = static_cast<const T*>(args_.a.source.values) + a_,
                               .b = static_cast<const T*>(args_.b.source.values) + b_,
                               .c = c,
                               .alpha_re = args_.scaling.alpha_re,
                               .alpha_im = args_.scaling.alpha_im,
                               .count = std::exchange(count_, 0),
                               .stride = 6,
                               .mixed = 1,
                               .transpose_limit = args_.b.source.view.transposed
                                                      ? smm::kNeverTransposed
                                                      : smm::kAlwaysTransposed};
    with_isa(isa_,
             [&](auto chosen) { smm::cpu_multiply_share<chosen()>(type_, tuning_, stack, 0, 1); });
  }

  Type type_;
  smm::CpuTuning tuning_;
  Isa isa_;
  const kernel::blockwise::Arguments& args_;
  T* mirror_;
  std::array<std::array<int, 6>, 1024> tasks_;
  int count_ = 0;
  Index a_ = 0;
  Index b_ = 0;
};

template <class T>
void multiply(Type type, const Config& config, Isa isa, const CpuArguments& args,
              ThreadPool& pool) {
  constexpr int kBlocksTogether = 16;
  const int count = args.blocks.count;
  const double threads = std::clamp<double>(args.flops / smm::kFlopsPerThread, 1, pool.size());
  std::vector<T> mirrors(static_cast<size_t>(threads) * args.mirror_length);
  std::atomic<int> next = 0;
  pool.run(threads, [&](int part, int /*parts*/) {
    Batch<T> batch(type, config, isa, args, mirrors.data() + part * args.mirror_length);
    for (int first = 0; (first = next.fetch_add(kBlocksTogether)) < count;) {
      for (int block = first; block < std::min(first + kBlocksTogether, count); ++block)
        batch.add_block(block);
    }
  });
}

}  // namespace

void cpu_product(Type type, const Config& config, Isa isa, const CpuArguments& args,
                 ThreadPool& pool) {
  if (args.blocks.only_if != nullptr && *args.blocks.only_if == 0) return;
  constexpr std::array kRuns{multiply<kernel::f64>, multiply<kernel::f32>, multiply<kernel::c64>,
                             multiply<kernel::c128>};
  kRuns.at(static_cast<int>(type))(type, config, isa, args, pool);
}

}  // namespace smmforge::patch
