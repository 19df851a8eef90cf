// Which configuration serves a problem.
#pragma once

#include "runtime/core/settings.hpp"

namespace smmforge {

// The values are those of smmforge_source.
enum class Source { kExact, kNeighbour, kHeuristic, kGeneric };

constexpr const char* name_of(Source source) {
  constexpr std::array kNames{"exact", "neighbour", "heuristic", "generic"};
  return kNames.at(static_cast<int>(source));
}

struct Choice {
  Variant variant;
  Source source;
};

}  // namespace smmforge
