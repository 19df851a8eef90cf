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

template <class T>
void multiply_row(const Arguments& args, int row) {
  const Matrix& m = args.matrix;
  const auto scalar = [](const double(&parts)[2]) { return narrowed<T>({parts[0], parts[1]}); };
  const int length = args.terms_in(row);
  T sum{};
  for (int64_t t = 0, slot = m.first_slot(row); t < length; ++t, slot += m.hack_size) {
    sum +=
        static_cast<const T*>(m.values)[slot] * static_cast<const T*>(args.x)[m.columns[slot] - 1];
  }
  T& y = static_cast<T*>(args.y)[row];
  y = scalar(args.beta) == T{} ? scalar(args.alpha) * sum
                               : scalar(args.alpha) * sum + scalar(args.beta) * y;
}

}  // namespace

void run_on_cpu(Operation operation, Type type, const Arguments& args, ThreadPool& pool) {
  const Matrix& m = args.matrix;
  const bool fills = operation == Operation::kFill;
  with_type(type, [&]<class T>(T) {
    pool.run_over(kernel::round_up<int64_t>(m.rows, fills ? m.hack_size : 1),
                  m.starts[m.rows] / kEntriesPerThread, [&](int64_t begin, int64_t end) {
                    for (auto row = static_cast<int>(begin); row < end; ++row)
                      fills ? fill_row<T>(args, row) : multiply_row<T>(args, row);
                  });
  });
}

}  // namespace smmforge::hll
