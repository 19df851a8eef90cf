// A rank's parts of a density stay on the GPU after it has received them. CP2K often passes them
// back unchanged for exchange and correlation, but it may mix them or add a core correction first.
// So the rank keeps a hash of each, and sends a part again only if that has changed.
#pragma once

#include <list>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/offload/depot.hpp"

namespace smmforge::cp2k {

class ReceivedPart {
 public:
  // Forgets what was received at that place before, and the oldest part if there are many.
  static ReceivedPart& expected_at(std::span<double> place);

  // Returns null unless the leader has just these values.
  static ReceivedPart* with_values(std::span<const double> values, ThreadPool& threads);

  explicit ReceivedPart(std::span<double> place) : place_(place) {}

  // Copies the values to the part's place.
  void receive(std::span<const double> values, ThreadPool& threads);

  offload::Ticket ticket;

 private:
  static std::list<ReceivedPart>& all();

  std::span<double> place_;
  std::vector<std::string> digests_;  // of its pieces
};

// The leader's copy, which lies in one array with those of the other ranks.
struct DevicePart {
  DevicePart(std::shared_ptr<Buffer> all, const double* own) : array(std::move(all)), values(own) {}

  std::shared_ptr<Buffer> array;
  const double* values;
};

}  // namespace smmforge::cp2k
