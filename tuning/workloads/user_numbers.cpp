#include "tuning/workloads/user_numbers.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>

#include "generator/cpu/thread_pool.hpp"
#include "tuning/workloads/compare.hpp"

namespace smmforge {
namespace {

using user::Number;

template <class Body>
void over_numbers(const NumberRun& run, const Body& body) {
  constexpr double kBytesPerThread = 2e6;
  workload_threads().run_over(run.count,
                              static_cast<double>(run.count) * run.width / kBytesPerThread, body);
}

// Calls body with an unsigned integer of the run's width.
template <class Body>
auto with_bits(const NumberRun& run, const Body& body) {
  if (run.width == 8) return body(uint64_t{});
  if (run.width == 4) return body(uint32_t{});
  return run.width == 2 ? body(uint16_t{}) : body(uint8_t{});
}

template <class Bits>
Bits bits_at(const NumberRun& run, const std::byte* array, int64_t i) {
  Bits bits;
  std::memcpy(&bits, array + run.begin + i * sizeof bits, sizeof bits);
  return bits;
}

template <class Bits>
void set_bits(const NumberRun& run, std::byte* array, int64_t i, Bits bits) {
  std::memcpy(array + run.begin + i * sizeof bits, &bits, sizeof bits);
}

template <class Bits>
double real_in(Bits bits, Number number) {
  if constexpr (sizeof bits == 8) {
    return std::bit_cast<double>(bits);
  } else if constexpr (sizeof bits == 4) {
    return std::bit_cast<float>(bits);
  } else {
    if (number == Number::kBfloat) return std::bit_cast<float>(uint32_t{bits} << 16);
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    if (exponent == 31 && fraction != 0) return NAN;
    const double size = exponent == 31 ? HUGE_VAL
                                       : std::ldexp(fraction + (exponent > 0 ? 1024 : 0),
                                                    std::max(exponent, 1) - 25);
    return bits >> 15 != 0 ? -size : size;
  }
}

// Returns some of the numbers, spread over the whole run.
template <class Bits>
std::vector<Bits> sample_of(const NumberRun& run, const std::byte* array) {
  constexpr int64_t kSamples = 2048;
  std::vector<Bits> sample(std::min(run.count, kSamples));
  for (int64_t i = 0; i < std::ssize(sample); ++i) {
    const auto at = run.count <= kSamples ? i : static_cast<int64_t>(random_at(1, i) % run.count);
    sample[i] = bits_at<Bits>(run, array, at);
  }
  return sample;
}

// Lists the finite numbers of the sample other than zero, without their signs and in rising order.
template <class Bits>
std::vector<Bits> magnitudes_in(const NumberRun& run, const std::byte* array) {
  std::vector<Bits> sample = sample_of<Bits>(run, array);
  for (Bits& bits : sample) bits &= std::numeric_limits<Bits>::max() >> 1;
  std::erase_if(sample,
                [&](Bits bits) { return bits == 0 || !std::isfinite(real_in(bits, run.number)); });
  std::ranges::sort(sample);
  return sample;
}

}  // namespace

NumberRun NumberRun::of(Number number, int width, int64_t begin, int64_t end) {
  if (number == Number::kComplex) return of(Number::kFloat, width / 2, begin, end);
  const bool known = number != Number::kOpaque && (width == 2 || width == 4 || width == 8) &&
                     (end - begin) % width == 0;
  if (!known) return {Number::kOpaque, 1, begin, end - begin};
  return {number, width, begin, (end - begin) / width};
}

bool NumberRun::is_floating() const {
  return number == Number::kFloat || number == Number::kBfloat;
}

double NumberRun::usual_tolerance() const {
  if (!is_floating()) return 0;
  if (width == 2) return number == Number::kBfloat ? 4e-2 : 1e-2;
  return width == 4 ? 1e-4 : 1e-10;
}

double NumberRun::difference(const std::byte* result, const std::byte* expected) const {
  std::atomic<bool> same = true;
  over_numbers(*this, [&](int64_t first, int64_t end) {
    const int64_t at = begin + first * width;
    if (std::memcmp(result + at, expected + at, (end - first) * width) != 0) same = false;
  });
  if (same) return 0;
  if (!is_floating()) return kWrong;
  return with_bits(*this, [&]<class Bits>(Bits) {
    // The largest number would hide errors in all others, if it were some huge marker.
    const std::vector<Bits> sizes = magnitudes_in<Bits>(*this, expected);
    const double typical = sizes.empty() ? 0 : real_in(sizes[sizes.size() / 2], number);
    std::mutex mutex;
    double largest = 0;
    over_numbers(*this, [&](int64_t first, int64_t end) {
      double mine = 0;
      for (int64_t i = first; i < end; ++i) {
        const double got = real_in(bits_at<Bits>(*this, result, i), number);
        const double wanted = real_in(bits_at<Bits>(*this, expected, i), number);
        if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
        const double off = std::abs(got - wanted) / (std::abs(wanted) + typical);
        mine = std::max(mine, std::isnan(off) ? kWrong : off);
      }
      const std::lock_guard lock(mutex);
      largest = std::max(largest, mine);
    });
    return largest;
  });
}

void NumberRun::poison(std::byte* array, const std::byte* expected) const {
  with_bits(*this, [&]<class Bits>(Bits) {
    constexpr auto kSign = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));
    const std::vector<Bits> some =
        is_floating() ? magnitudes_in<Bits>(*this, expected) : sample_of<Bits>(*this, expected);
    const Bits high = some.empty() ? static_cast<Bits>(kSign >> 1) : std::ranges::max(some);
    const Bits least = some.empty() ? Bits{0} : std::ranges::min(some);
    const Bits low = least == high ? static_cast<Bits>(high == 0 ? 1 : 0) : least;
    over_numbers(*this, [&](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i) {
        const Bits wanted = bits_at<Bits>(*this, expected, i);
        const auto opposite = static_cast<Bits>(high | (~wanted & kSign));
        Bits other = wanted == low ? high : low;
        for (Bits next = low; other == wanted || other == bits_at<Bits>(*this, array, i); ++next)
          other = next;
        set_bits(*this, array, i, is_floating() ? opposite : other);
      }
    });
  });
}

int64_t NumberRun::restore_unwritten(std::byte* result, std::byte* poisoned,
                                     const std::byte* original) const {
  std::atomic<int64_t> written = count;
  with_bits(*this, [&]<class Bits>(Bits) {
    over_numbers(*this, [&](int64_t first, int64_t end) {
      int64_t restored = 0;
      for (int64_t i = first; i < end; ++i) {
        if (bits_at<Bits>(*this, result, i) != bits_at<Bits>(*this, poisoned, i)) continue;
        set_bits(*this, result, i, bits_at<Bits>(*this, original, i));
        set_bits(*this, poisoned, i, bits_at<Bits>(*this, original, i));
        ++restored;
      }
      written -= restored;
    });
  });
  return written;
}

}  // namespace smmforge
