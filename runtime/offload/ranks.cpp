#include "runtime/offload/ranks.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "generator/core/error.hpp"

namespace smmforge::offload {

void Ranks::together(const std::function<void()>& body) const {
  constexpr const char* kNoMemory = "too little memory";
  try {
    body();
  } catch (const SharedFailure& failure) {
    if (failure.ranks == this) throw;
    agree(failure.what(), failure.code);
  } catch (const Failure& failure) {
    agree(failure.code() == Code::kOutOfMemory ? kNoMemory : failure.what(), failure.code());
  } catch (const std::bad_alloc&) {
    agree(kNoMemory, Code::kOutOfMemory);
  } catch (const std::exception& error) {
    agree(error.what());
  }
  checkpoint();
}

void Ranks::agree(const char* objection, Code code) const {
  double objections = objection != nullptr ? 1 : 0;
  add_up({&objections, 1});
  if (objections == 0) return;

  std::vector<double> objects(size_);
  objects[rank_] = objection != nullptr ? 1 : 0;
  add_up(objects);
  constexpr size_t kMostLetters = 400;
  std::array<double, kMostLetters + 2> letters{};  // A zero ends them, and the code comes last.
  if (objection != nullptr && std::ranges::find(objects, 1) - objects.begin() == rank_) {
    std::ranges::copy(std::string_view(objection).substr(0, kMostLetters), letters.begin());
    letters.back() = static_cast<double>(code);
  }
  add_up(letters);
  throw SharedFailure(this, std::string(letters.begin(), std::ranges::find(letters, 0)),
                      static_cast<Code>(static_cast<int>(letters.back())));
}

void Ranks::sum(std::span<double> values) const {
  checkpoint();
  if (!values.empty()) add_up(values);
}

std::vector<double> Ranks::gather(std::span<const double> values) const {
  std::vector<double> all(values.size() * size_);
  std::ranges::copy(values, all.begin() + static_cast<int64_t>(values.size()) * rank_);
  sum(all);
  return all;
}

// In step s each rank sends to the one s places on, so every link has one message at a time.
std::vector<Words> Ranks::exchange(const std::vector<std::span<const double>>& parcels) const {
  const auto ahead = [&](int step) { return (rank_ + step) % size_; };
  const auto behind = [&](int step) { return (rank_ + size_ - step) % size_; };
  std::vector<double> lengths(size_);
  double longest = 0;
  checkpoint();
  for (int step = 1; step < size_; ++step) {
    const auto length = static_cast<double>(parcels[ahead(step)].size());
    send_and_receive({&length, 1}, ahead(step), {&lengths[behind(step)], 1}, behind(step));
    longest = std::max(longest, length);
  }
  std::vector<Words> received;
  received.reserve(size_);
  for (const double length : lengths) received.emplace_back(static_cast<size_t>(length));
  longest = std::ranges::max(gather({&longest, 1}));

  for (size_t first = 0; first < static_cast<size_t>(longest); first += most_words_) {
    const auto piece = [&](auto whole) {
      const auto rest = whole.subspan(std::min(first, whole.size()));
      return rest.first(std::min(most_words_, rest.size()));
    };
    for (int step = 1; step < size_; ++step) {
      send_and_receive(piece(parcels[ahead(step)]), ahead(step),
                       piece(std::span(received[behind(step)])), behind(step));
    }
  }
  return received;
}

}  // namespace smmforge::offload
