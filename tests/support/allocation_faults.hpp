// Makes the calling thread's `new` fail, at each allocation of a call in turn.
#pragma once

#include <functional>

#include "smmforge.h"

namespace smmforge::test {

// Runs the call with its first allocation failing, then its second, and so on, both alone and with
// all later ones. Each run must end well or with SMMFORGE_OUT_OF_MEMORY and a message, leave no
// memory behind, and let the next succeed. The call frees what it makes. Returns how many
// allocations it has.
int expect_clean_failures(const std::function<smmforge_status()>& call);

// Allocations do not fail while this says so, such as those of the stand-in driver.
inline bool (*spares_allocations)() = nullptr;

}  // namespace smmforge::test
