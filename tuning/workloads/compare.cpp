#include "tuning/workloads/compare.hpp"

#include <atomic>
#include <cmath>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

constexpr double kRealsPerThread = 1e5;

template <class Body>
void with_reals(const Array& array, Type type, const Body& body) {
  is_double(type) ? body(array.as<double>()) : body(array.as<float>());
}

template <class Body>
void in_parallel(int64_t count, const Body& body) {
  workload_threads().run_over(count, static_cast<double>(count) / kRealsPerThread, body);
}

}  // namespace

Array widened(const Array& array, Type type) {
  Array wide(Role::kOutput, array.bytes() * (is_double(type) ? 1 : 2));
  with_reals(array, type, [&](auto reals) {
    in_parallel(std::ssize(reals), [&](int64_t begin, int64_t end) {
      std::copy(reals.data() + begin, reals.data() + end, wide.as<double>().data() + begin);
    });
  });
  return wide;
}

double relative_error(const Array& result, Type type, const Array& expected, int64_t begin,
                      int64_t end) {
  const std::span<const double> wanted = expected.as<double>();
  std::mutex mutex;
  double difference = 0;
  double largest = 0;
  with_reals(result, type, [&](auto reals) {
    in_parallel(std::min(end, std::ssize(wanted)) - begin, [&](int64_t first, int64_t last) {
      double my_difference = 0;
      double my_largest = 0;
      for (int64_t i = begin + first; i < begin + last; ++i) {
        const double off = std::abs(reals[i] - wanted[i]);
        my_difference = std::max(my_difference, std::isnan(off) ? kWrong : off);
        my_largest = std::max(my_largest, std::abs(wanted[i]));
      }
      const std::lock_guard lock(mutex);
      difference = std::max(difference, my_difference);
      largest = std::max(largest, my_largest);
    });
  });
  return difference == 0 ? 0 : difference / largest;
}

bool same_bytes(const Array& x, const Array& y) {
  std::atomic<bool> same = x.bytes() == y.bytes();
  in_parallel(same ? static_cast<int64_t>(x.bytes()) : 0, [&](int64_t begin, int64_t end) {
    if (std::memcmp(x.data() + begin, y.data() + begin, end - begin) != 0) same = false;
  });
  return same;
}

}  // namespace smmforge
