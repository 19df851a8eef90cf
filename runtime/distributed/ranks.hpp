// Processes that work together, over whatever carries their messages.
//
// A rank may throw at any point, and none must be left waiting for it. So all communication begins
// with a checkpoint, and a rank that has thrown answers the others' next one with its reason.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "runtime/distributed/list.hpp"

namespace smmforge::distributed {

using Words = List<double>;  // a message

class Ranks;

// What every one of `ranks` throws when any has failed, with the first such rank's reason.
struct SharedFailure : std::runtime_error {
  SharedFailure(const Ranks* among, const std::string& reason)
      : std::runtime_error(reason), ranks(among) {}

  const Ranks* ranks;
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

  // Also a barrier.
  void checkpoint() const { agree(nullptr); }

  void sum(std::span<double> values) const;

  // Every rank's values, one rank after another.
  std::vector<double> gather(std::span<const double> values) const;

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
  void agree(const char* objection) const;

  int rank_ = 0;
  int size_ = 1;
  size_t most_words_ = 1;
};

}  // namespace smmforge::distributed
