#include "generator/product/patch/cpu.hpp"

#include <atomic>
#include <utility>

#include "generator/cpu/thread_pool.hpp"
#include "generator/smm/cpu.hpp"

namespace smmforge::patch {
namespace {

// One thread's products, on their way to the stack kernel.
class Batch {
 public:
  Batch(Type type, const Config& config, Isa isa, const CpuArguments& args)
      : type_(type), tuning_{config[0], config[1]}, isa_(isa), args_(args) {}

  void add_block(int row, int block) {
    const int col = args_.c_rows.keys[block];
    const int m = args_.row_sizes[row];
    const int n = args_.col_sizes[col];
    const int c = args_.c_rows.offsets[block];
    scale(c, m * n);
    each_match(args_.a_rows, row, args_.b_cols, col, [&](int left, int right) {
      if (args_.a_norms != nullptr &&
          args_.a_norms[left] / args_.limits[left] * args_.b_norms[right] < 1)
        return;
      tasks_[count_++] = {m,
                          n,
                          args_.depth_sizes[args_.a_rows.keys[left]],
                          args_.a_rows.offsets[left],
                          args_.b_cols.offsets[right],
                          c};
      if (count_ == std::ssize(tasks_)) flush();
    });
  }

  void flush() {
    const smm::Arguments stack{tasks_[0].data(),
                               args_.a,
                               args_.b,
                               args_.c,
                               args_.scaling.alpha_re,
                               args_.scaling.alpha_im,
                               std::exchange(count_, 0),
                               6,
                               0,
                               1,
                               0,
                               0,
                               0,
                               smm::kNeverTransposed};
    with_isa(isa_,
             [&](auto chosen) { smm::cpu_multiply_share<chosen()>(type_, tuning_, stack, 0, 1); });
  }

 private:
  void scale(int offset, int length) const {
    if (args_.scaling.beta_is(1)) return;
    with_type(type_, [&]<class T>(T) {
      const std::complex<double> wide(args_.scaling.beta_re, args_.scaling.beta_im);
      const T beta = narrowed<T>(wide);
      for (T& value : std::span(static_cast<T*>(args_.c) + offset, length)) {
        value = wide == 0.0 ? T{} : beta * value;
      }
    });
  }

  Type type_;
  smm::CpuTuning tuning_;
  Isa isa_;
  const CpuArguments& args_;
  std::array<std::array<int, 6>, 1024> tasks_{};
  int count_ = 0;
};

}  // namespace

void cpu_product(Type type, const Config& config, Isa isa, const CpuArguments& args,
                 ThreadPool& pool) {
  constexpr int kBlocksTogether = 16;
  const std::span starts(args.c_rows.starts, args.rows + 1);
  std::atomic<int> next = 0;
  pool.run(args.flops / smm::kFlopsPerThread, [&](int /*part*/, int /*parts*/) {
    Batch batch(type, config, isa, args);
    // Where a batch ends decides how sums are grouped, so that must not depend on the threads.
    for (int first = 0; (first = next.fetch_add(kBlocksTogether)) < starts.back(); batch.flush()) {
      for (int block = first; block < std::min(first + kBlocksTogether, starts.back()); ++block) {
        batch.add_block(
            static_cast<int>(std::ranges::upper_bound(starts, block) - starts.begin() - 1), block);
      }
    }
  });
}

}  // namespace smmforge::patch
