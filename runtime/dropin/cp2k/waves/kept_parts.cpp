#include "runtime/dropin/cp2k/waves/kept_parts.hpp"

#include "runtime/core/cache/disk_cache.hpp"

namespace smmforge::cp2k {
namespace {

// Returns a hash of each piece. With `copy`, a piece is copied there while it is in the cache.
std::vector<std::string> digests_of(std::span<const double> values, double* copy,
                                    ThreadPool& threads) {
  constexpr size_t kPiece = 1 << 15;
  std::vector<std::string> digests((values.size() + kPiece - 1) / kPiece);
  threads.run_over(
      std::ssize(digests), static_cast<double>(digests.size()), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const std::span piece =
              values.subspan(i * kPiece, std::min(kPiece, values.size() - i * kPiece));
          if (copy != nullptr) std::ranges::copy(piece, copy + i * kPiece);
          digests[i] = digest({reinterpret_cast<const char*>(piece.data()), piece.size_bytes()});
        }
      });
  return digests;
}

}  // namespace

std::list<ReceivedPart>& ReceivedPart::all() {
  static auto& parts = *new std::list<ReceivedPart>;
  return parts;
}

ReceivedPart& ReceivedPart::expected_at(std::span<double> place) {
  constexpr size_t kMostParts = 4;  // Two spins have a field and its coefficients each.
  std::erase_if(all(), [&](const ReceivedPart& part) {
    return !place.empty() && part.place_.data() == place.data();
  });
  if (all().size() == kMostParts) all().pop_back();
  return all().emplace_front(place);
}

ReceivedPart* ReceivedPart::with_values(std::span<const double> values, ThreadPool& threads) {
  const auto found = std::ranges::find_if(all(), [&](const ReceivedPart& part) {
    return part.place_.data() == values.data() && part.place_.size() == values.size() &&
           part.ticket.is_deposited();
  });
  return found != all().end() && found->digests_ == digests_of(values, nullptr, threads) ? &*found
                                                                                         : nullptr;
}

void ReceivedPart::receive(std::span<const double> values, ThreadPool& threads) {
  digests_ = digests_of(values, place_.data(), threads);
}

}  // namespace smmforge::cp2k
