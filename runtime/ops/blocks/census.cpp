#include "runtime/ops/blocks/census.hpp"

#include "runtime/backends/prefix_sums.hpp"

namespace smmforge::ops {
namespace {

constexpr int kLeastBatchLength = 4 * kernel::kWarpSize;
// The prefix sum of this many takes one launch.
constexpr int kMostBatches = kernel::scan::kChunk - 1;

}  // namespace

Census::Census(const Queue& queue, const pattern::HeavyBlocks& of)
    : heavy(of), batches(std::min(of.count / kLeastBatchLength + 1, kMostBatches)) {
  heavy.batch_length = heavy.count / batches + 1;
  const bool selects = heavy.norms != nullptr;
  if (selects) firsts = queue.scratch<int>(batches + 1);
  const Buffer on_device = queue.scratch<pattern::Tally>(batches);
  queue.each(pattern::family(),
             pattern::TallyBatch{heavy, on_device.as<pattern::Tally>(), firsts.as<int>()}, batches,
             kernel::kWarpSize);
  if (selects) {
    prefix_sums(queue.backend(),
                {.input = firsts.as<int>(), .output = firsts.as<int>(), .count = batches},
                queue.stream);
  }
  std::vector<pattern::Tally> tallies(batches);
  queue.backend().download(tallies.data(), on_device.as(), batches * sizeof tallies[0],
                           queue.stream);
  for (const pattern::Tally& each : tallies) {
    total.count += each.count;
    total.neighbours += each.neighbours;
    total.length += each.length;
    for (int word = 0; word < pattern::Tally::kDigestWords; ++word)
      total.digest[word] += each.digest[word];
  }
}

}  // namespace smmforge::ops
