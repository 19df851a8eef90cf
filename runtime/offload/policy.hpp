// The rule for whether a call gains by being taken. It is a pure function of the numbers here.
#pragma once

namespace smmforge::offload {

// The work of a call, over all its ranks.
struct Cost {
  double flops = 0;
  double tasks = 0;            // small pieces of work that the host lists one by one
  double bytes = 0;            // that the host would read and write
  double exchanged_bytes = 0;  // of the operands that move between ranks when the work is split
  double core_seconds = 0;     // that one of the host's cores would need for any other work
  double summed_bytes = 0;     // that each pool would have to add up with all others
  double gpu_seconds = 0;      // that one GPU would need for us, with the copies to it and back
};

// What the ranks of a call have between them.
struct Resources {
  int cores = 1;
  int nodes = 1;
  int pools = 1;
  bool host_uses_gpus = false;  // the host would do the call on these GPUs with its own code
  bool gpus_are_starting = false;
};

double host_seconds(const Cost& call, const Resources& resources);
double offloaded_seconds(const Cost& call, const Resources& resources);

// Returns why the call should stay with the host, or null if it should be taken.
const char* reason_to_forward(const Cost& call, const Resources& resources);

}  // namespace smmforge::offload
