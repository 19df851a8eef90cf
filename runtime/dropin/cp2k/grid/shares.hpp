// How the ranks of a pool send arrays of doubles to their leader, and get their shares back.
#pragma once

#include "runtime/offload/routine.hpp"
#include "runtime/ops/blocks/queue.hpp"

namespace smmforge::cp2k {

// The library's own stream. Its arrays are freed in that stream's order, whenever they end.
ops::Queue own_queue(const ops::Context& context);

void copy_values(std::span<const double> from, double* to, ThreadPool& threads);
void clear_values(std::span<double> values, ThreadPool& threads);

// The leader reads these with Reader::view_all().
void put_values(offload::Outbox& request, std::span<const double> values, ThreadPool& threads);

// This rank's number among the callers of its pool.
int seat_in_pool(const offload::Placement& placement, const offload::Communicator* communicator);

// Where a caller's values lie in an array. Callers may have the same ones.
struct Share {
  int64_t first = 0;
  int64_t count = 0;
};

// Puts an array of the device's in the reply, after a list of the callers' shares of it.
void send_shares(offload::Task& task, const double* values, std::span<const Share> shares);

// Reads what send_shares() wrote, and returns the shares from number `first` on.
std::vector<std::span<const double>> read_shares(offload::Reader& reply, size_t first,
                                                 size_t count = 1);

// Compares arrays for SMMFORGE_VERIFY. Each may differ by a share of its own largest element.
class ArrayComparison {
 public:
  void add(std::span<const double> ours, std::span<const double> theirs, double tolerance);

  // Only the sums over the ranks need agree. An empty array of ours stands for zeros.
  void add_sums(const offload::Ranks& ranks, std::span<const double> ours,
                std::span<const double> theirs, double tolerance);

  offload::Difference result() const { return worst_; }

 private:
  offload::Difference worst_{0, 0};
};

// Sums of many rounded terms may differ by this share.
inline constexpr double kGridTolerance = 1e-10;

// The seconds of a call that takes so many bytes to the GPU and back, without its arithmetic.
double crossing_seconds(double bytes);

}  // namespace smmforge::cp2k
