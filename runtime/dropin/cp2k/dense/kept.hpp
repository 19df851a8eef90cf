// What dense calls leave on the GPU for later ones, as the calling ranks and the leader see it.
#pragma once

#include <map>

#include "runtime/dropin/cp2k/dense/request.hpp"

namespace smmforge::cp2k {

// A calling rank's claim to something in the leader. Its owner must pass it to release().
struct Claim {
  Claim();

  Key key;
  bool is_filled = false;   // A call has kept something under the key.
  bool is_keepers = false;  // This rank is the one that must have it freed.
};

// Frees what was kept. It sends no message to other callers, so they need not call it together.
void release(const std::vector<Claim>& claims);

// The leader has one of these for each delegate.
struct KeptByKey {
  std::map<Key, std::shared_ptr<void>> objects;
};

}  // namespace smmforge::cp2k
