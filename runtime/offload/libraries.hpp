// The symbols of the libraries that the host program has loaded.
#pragma once

namespace smmforge::offload {

// Looks in every library but the one that this code is in, also in those that were opened
// privately, as Python's extensions are. Returns null if none has the symbol.
void* symbol_in_other_libraries(const char* name);

}  // namespace smmforge::offload
