#include "runtime/params/choice.hpp"

namespace smmforge {

Choice choose(const Settings& settings, const Problem& problem, Volume volume,
              const DeviceInfo& device) {
  for (const Variant& variant : settings.pinned) {
    if (variant.problem == problem) return {variant, Source::kExact};
  }
  return {{problem, problem.family->heuristic(problem, volume, device)}, Source::kHeuristic};
}

}  // namespace smmforge
