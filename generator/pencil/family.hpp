// Reorders of x3d2's fields, and operations on them.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "pencil/layout.cuh"

namespace smmforge::pencil {

using kernel::pencil::Arguments;
using kernel::pencil::Extent;
using kernel::pencil::Layout;
using kernel::pencil::Order;
using kernel::pencil::Route;

inline constexpr std::array<std::string_view, 5> kLayoutNames{"-", "x", "y", "z", "c"};
inline constexpr std::array<std::string_view, 2> kOrderNames{"gpu", "cpu"};

// A scalar product is kDot and then kTotal.
enum class Operation { kCopy, kAdd, kAxpby, kHalo, kDot, kTotal };

const FamilyOf<Arguments>& family();

// It leaves out what the operation's kernel does not depend on.
TypedProblem<Arguments> problem(Operation operation, const Route& route, Type type);

void run_on_cpu(Operation operation, Type type, const Arguments& args, ThreadPool& pool);

}  // namespace smmforge::pencil
