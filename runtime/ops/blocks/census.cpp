#include "runtime/ops/blocks/census.hpp"

#include "runtime/backends/prefix_sums.hpp"

namespace smmforge::ops {
namespace {

constexpr int kLeastStretchLength = 4 * kernel::kWarpSize;
// The prefix sum of this many takes one launch.
constexpr int kMostStretches = kernel::scan::kChunk - 1;

}  // namespace

Census::Census(const Queue& queue, const pattern::HeavyBlocks& of)
    : heavy(of), stretches(std::min(of.count / kLeastStretchLength + 1, kMostStretches)) {
  heavy.stretch_length = heavy.count / stretches + 1;
  const bool selects = heavy.norms != nullptr;
  if (selects) firsts = queue.scratch<int>(stretches + 1);
  const Buffer on_device = queue.scratch<pattern::Tally>(stretches);
  queue.each(pattern::family(),
             pattern::TallyStretch{heavy, on_device.as<pattern::Tally>(), firsts.as<int>()},
             stretches, kernel::kWarpSize);
  if (selects) {
    prefix_sums(queue.backend(),
                {.input = firsts.as<int>(), .output = firsts.as<int>(), .count = stretches},
                queue.stream);
  }
  std::vector<pattern::Tally> tallies(stretches);
  queue.backend().download(tallies.data(), on_device.as(), stretches * sizeof tallies[0],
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
