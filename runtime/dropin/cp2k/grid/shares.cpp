#include "runtime/dropin/cp2k/grid/shares.hpp"

#include <cmath>

namespace smmforge::cp2k {
namespace {

constexpr double kValuesPerThread = 3e4;

}  // namespace

ops::Queue own_queue(const ops::Context& context) {
  context.backend->keep_more_memory(nullptr);
  return {&context, context.backend->own_stream(nullptr), Lifetime::kOwnStream};
}

void copy_values(std::span<const double> from, double* to, ThreadPool& threads) {
  threads.run_over(std::ssize(from), static_cast<double>(from.size()) / kValuesPerThread,
                   [&](int64_t begin, int64_t end) {
                     std::copy(from.data() + begin, from.data() + end, to + begin);
                   });
}

void clear_values(std::span<double> values, ThreadPool& threads) {
  threads.run_over(std::ssize(values), static_cast<double>(values.size()) / kValuesPerThread,
                   [&](int64_t begin, int64_t end) {
                     std::fill(values.data() + begin, values.data() + end, 0);
                   });
}

void put_values(offload::Outbox& request, std::span<const double> values, ThreadPool& threads) {
  request.put(values.size());
  copy_values(values, request.append(values.size()), threads);
}

int seat_in_pool(const offload::Placement& placement, const offload::Communicator* communicator) {
  const int rank = communicator != nullptr ? communicator->rank() : 0;
  return static_cast<int>(
      std::ranges::count(placement.pool_of_rank.first(rank), placement.pool_of_rank[rank]));
}

void send_shares(offload::Task& task, const double* values, std::span<const Share> shares) {
  size_t count = 0;
  for (const Share& share : shares) count = std::max<size_t>(count, share.first + share.count);
  task.reply.put_all(shares);
  task.reply.put(count);
  Backend& backend = *task.context.backend;
  backend.download(task.reply.append(count), values, count * sizeof(double),
                   backend.own_stream(nullptr));
}

std::vector<std::span<const double>> read_shares(offload::Reader& reply, size_t first,
                                                 size_t count) {
  const std::span shares = reply.view_all<Share>();
  const std::span values = reply.view_all<double>();
  std::vector<std::span<const double>> own;
  for (const Share& share : shares.subspan(first, count))
    own.push_back(values.subspan(share.first, share.count));
  return own;
}

void ArrayComparison::add(std::span<const double> ours, std::span<const double> theirs,
                          double tolerance) {
  offload::Difference found{0, tolerance};
  for (size_t i = 0; i < ours.size(); ++i) {
    const double apart = std::abs(ours[i] - theirs[i]);
    found.largest = std::max(found.largest, std::isnan(apart) ? INFINITY : apart);
    found.allowed = std::max(found.allowed, tolerance * std::abs(theirs[i]));
  }
  if (found.largest * worst_.allowed >= worst_.largest * found.allowed) worst_ = found;
}

void ArrayComparison::add_sums(const offload::Ranks& ranks, std::span<const double> ours,
                               std::span<const double> theirs, double tolerance) {
  std::vector<double> our_sums(ours.begin(), ours.end());
  std::vector<double> their_sums(theirs.begin(), theirs.end());
  our_sums.resize(their_sums.size());
  ranks.sum(our_sums);
  ranks.sum(their_sums);
  add(our_sums, their_sums, tolerance);
}

// The ranks meet several times in a call, and each byte is copied once on the host and once over
// the link.
double crossing_seconds(double bytes) {
  constexpr double kLeastSeconds = 3e-4;
  constexpr double kBytesASecond = 2e10;
  return kLeastSeconds + bytes / kBytesASecond;
}

}  // namespace smmforge::cp2k
