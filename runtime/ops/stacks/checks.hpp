// Checked mode: holding a caller's stack against its buffers.
#pragma once

#include "generator/smm/family.hpp"
#include "runtime/ops/context.hpp"

namespace smmforge::ops {

// Of A, B and C, in elements.
using BufferLengths = std::array<int64_t, 3>;

// The first `count` entries. `on_host` is a copy of args.stack; without one it waits for the stream
// to read that.
std::vector<int> entries_on_host(const Context& context, const smm::Arguments& args,
                                 const int* on_host, int count, Stream stream);

// Refuses a block that is not inside its buffer, and C blocks that overlap without being the same.
// Where `args` has the operands, it also refuses a C block that overlaps one of A or B.
void check_entries(const Context& context, Type type, const smm::Arguments& args,
                   const int* on_host, const BufferLengths& lengths, Stream stream);

// From each buffer's start to the end of the allocation that it is in, as far as that is known.
BufferLengths lengths_at(const Context& context, const smm::Arguments& args, Type type,
                         Stream stream);

}  // namespace smmforge::ops
