#include "runtime/offload/policy.hpp"

#include <algorithm>
#include <cmath>

namespace smmforge::offload {
namespace {

// These are the nominal rates of one of the host's cores. They are well under a core's peak, since
// the work is in small, irregular pieces.
constexpr double kCoreFlopsASecond = 6e9;
constexpr double kCoreTasksASecond = 5e6;
constexpr double kCoreBytesASecond = 5e8;

// A host's own GPU code is fed by its cores, and so reaches a small part of the GPU's peak. It is
// much slower still for the first milliseconds of a call, while it fills its queues. Under CP2K's
// CUDA build on eight ranks, the small products of 64 waters take over 4 ms each.
constexpr double kHostGpuFlopsASecond = 3e11;
constexpr double kHostGpuFirstFlopsASecond = 2e10;
constexpr double kHostGpuFirstSeconds = 4e-3;

// One rank receives this much, whether from its own node or from another.
constexpr double kRankBytesASecond = 5e9;
// All ranks of a node together receive this much from other nodes.
constexpr double kNodeBytesASecond = 2e10;

// Cost::gpu_seconds leaves out the reading and rebuilding of the host's own objects.
constexpr double kLeastGain = 2;
// The host ends a shorter call than this before a GPU has started.
constexpr double kSecondsWorthWaiting = 2;

// On a square grid of parts, each gets the operands of the others in its row and its column.
double bytes_for_each(const Cost& call, int parts) {
  return call.exchanged_bytes * (std::sqrt(parts) - 1) / parts;
}

double arithmetic_seconds(const Cost& call, const Resources& resources) {
  if (!resources.host_uses_gpus) return call.flops / (kCoreFlopsASecond * resources.cores);
  const double each = call.flops / resources.pools;
  return std::min(each / kHostGpuFirstFlopsASecond, kHostGpuFirstSeconds) +
         each / kHostGpuFlopsASecond;
}

}  // namespace

double host_seconds(const Cost& call, const Resources& resources) {
  const double handling =
      (call.tasks / kCoreTasksASecond + call.bytes / kCoreBytesASecond + call.core_seconds) /
      resources.cores;
  return arithmetic_seconds(call, resources) + handling +
         bytes_for_each(call, resources.nodes) / kNodeBytesASecond;
}

// A sum over all pools sends each byte twice.
double offloaded_seconds(const Cost& call, const Resources& resources) {
  const double summing = resources.pools > 1 ? 2 * call.summed_bytes / kRankBytesASecond : 0;
  return summing + call.gpu_seconds / resources.pools +
         bytes_for_each(call, resources.pools) / kRankBytesASecond;
}

const char* reason_to_forward(const Cost& call, const Resources& resources) {
  const double host = host_seconds(call, resources);
  if (host < kLeastGain * call.gpu_seconds / resources.pools) return "too small to gain";
  if (host < kLeastGain * offloaded_seconds(call, resources))
    return "the messages between the GPUs would cost more than the gain";
  // A host's own GPU code would first have to compile kernels and plan transforms too.
  if (resources.gpus_are_starting && !resources.host_uses_gpus && host < kSecondsWorthWaiting)
    return "the GPU was still starting";
  return nullptr;
}

}  // namespace smmforge::offload
