// Checked mode: holding a caller's stack against the lengths of its buffers.
#pragma once

#include "generator/smm/family.hpp"
#include "runtime/api/context.hpp"

namespace smmforge {

// Of A, B and C, in elements.
using Lengths = std::array<int64_t, 3>;

// Refuses a block that is not inside its buffer, and C blocks that overlap without being the same.
// `host_stack` is a copy of args.stack; without one it waits for the stream to read that.
void check_entries(const smmforge_context& context, const smm::Arguments& args,
                   const int* host_stack, const Lengths& lengths, Stream stream);

// From each buffer's start to the end of the allocation that it is in, as far as that is known.
Lengths lengths_at(const smmforge_context& context, const smm::Arguments& args, Type type,
                   Stream stream);

}  // namespace smmforge
