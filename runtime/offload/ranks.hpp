// Processes that work together, over whatever carries their messages.
//
// A rank may throw at any point, and none must be left waiting for it. So all communication begins
// with a checkpoint, and a rank that has thrown answers the others' next one with its reason.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "generator/core/error.hpp"
#include "runtime/offload/list.hpp"

namespace smmforge::offload {

using Words = List<double>;  // a message

class Ranks;

// When any of `ranks` has failed, all of them throw this, with the reason of the first that failed.
struct SharedFailure : std::runtime_error {
  SharedFailure(const Ranks* among, const std::string& reason, Code its_code = Code::kInternal)
      : std::runtime_error(reason), ranks(among), code(its_code) {}

  const Ranks* ranks;
  Code code;
};

// This class is a rank that is alone. Subclasses carry messages. Every function is collective.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  virtual ~Ranks() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Returns on all ranks or throws SharedFailure on all. The functions below belong in a body.
  void together(const std::function<void()>& body) const;

  // Throws if another rank has failed. It is also a barrier.
  void checkpoint() const { agree(nullptr); }

  void sum(std::span<double> values) const;

  // Returns every rank's values, one rank after another.
  std::vector<double> gather(std::span<const double> values) const;

  // Returns every rank's value of a plain struct, which is sent as 32-bit numbers.
  template <class T>
  std::vector<T> gather_plain(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(int32_t) == 0);
    std::array<int32_t, sizeof(T) / sizeof(int32_t)> numbers{};
    std::memcpy(numbers.data(), &own, sizeof(T));
    const std::vector<double> all = gather(std::vector<double>(numbers.begin(), numbers.end()));
    const std::vector<int32_t> exact(all.begin(), all.end());
    std::vector<T> each(size_);
    std::memcpy(static_cast<void*>(each.data()), exact.data(), each.size() * sizeof(T));
    return each;
  }

  // Sends parcel i to rank i, and returns those from the others. A rank's own does not travel.
  std::vector<Words> exchange(const std::vector<std::span<const double>>& parcels) const;

 protected:
  // A message of more than `most_words` goes in pieces, since MPI counts bytes in an int.
  Ranks(int rank, int size, size_t most_words = 1 << 27)
      : rank_(rank), size_(size), most_words_(most_words) {}

  virtual void add_up(std::span<double> /*values*/) const {}
  virtual void send_and_receive(std::span<const double> /*out*/, int /*to*/,
                                std::span<double> /*in*/, int /*from*/) const {}

 private:
  friend class Relay;  // It carries the messages of a leader that cannot send its own.

  void agree(const char* objection, Code code = Code::kInternal) const;

  int rank_ = 0;
  int size_ = 1;
  size_t most_words_ = 1;
};

// A communicator of the host program's.
class Communicator : public Ranks {
 public:
  // Makes a communicator of the ranks that give the same `member`, sorted by `order`. This is the
  // only collective function here.
  virtual std::unique_ptr<Communicator> split(bool member, int order) const = 0;

  // Whether every rank of `other` is one of these.
  virtual bool contains(const Communicator& other) const = 0;

  // Lets the host's pending messages move on.
  virtual void make_progress() const = 0;

  // A place for one object, which lives for as long as the host keeps its communicator.
  virtual std::shared_ptr<void>& attachment() const = 0;

 protected:
  using Ranks::Ranks;
};

}  // namespace smmforge::offload
