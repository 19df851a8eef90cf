#include <algorithm>

#include "generator/cpu/thread_pool.hpp"
#include "generator/hll/family.hpp"

namespace smmforge::hll {
namespace {

constexpr double kEntriesPerThread = 5e4;

template <class T>
void fill_row(const Arguments& args, int row) {
  const Matrix& m = args.matrix;
  const int* hack = m.hack_offsets + row / m.hack_size;
  const int length = row < m.rows ? m.lengths[row] : 0;
  for (int64_t t = 0, slot = m.first_slot(row); slot < hack[1]; ++t, slot += m.hack_size) {
    T& value = static_cast<T*>(m.values)[slot] = {};
    const int place =
        t < length ? read_entry(args.input, m.starts[row] + static_cast<int>(t), value) : -1;
    if (args.input.columns == nullptr) continue;
    m.columns[slot] = place < 0 ? 1 : args.input.columns[place] - args.input.index_base + 1;
    if (place >= 0 && m.columns[slot] == row + 1) m.diagonals[row] = static_cast<int>(t) + 1;
  }
}

}  // namespace

void run_on_cpu(Operation operation, Type type, Isa isa, const Arguments& args, ThreadPool& pool) {
  const Matrix& m = args.matrix;
  const double threads = m.starts[m.rows] / kEntriesPerThread * std::max(args.columns, 1);
  // Threads take whole hacks, so that the bits do not depend on their number.
  pool.run_over(kernel::ceil_div(m.rows, m.hack_size), threads, [&](int64_t begin, int64_t end) {
    if (operation == Operation::kFill) {
      return with_type(type, [&]<class T>(T) {
        for (int64_t row = begin * m.hack_size; row < end * m.hack_size; ++row)
          fill_row<T>(args, static_cast<int>(row));
      });
    }
    with_isa(isa, [&](auto chosen) {
      multiply_hacks<chosen()>(type, operation == Operation::kMultiply, args,
                               static_cast<int>(begin), static_cast<int>(end));
    });
  });
}

}  // namespace smmforge::hll
