// A whole block-sparse product on a CPU. It needs no packing and no list of products: for each
// block of C it matches a row of A with a column of B, and gives those to the stack kernel.
#pragma once

#include "generator/product/patch/family.hpp"

namespace smmforge::patch {

void cpu_product(Type type, const Config& config, Isa isa, const CpuArguments& args,
                 ThreadPool& pool);

}  // namespace smmforge::patch
