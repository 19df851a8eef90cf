// The families that can be tuned.
#pragma once

#include "generator/core/family.hpp"

namespace smmforge {

// Null for an unknown name.
const Family* family_named(std::string_view name);

}  // namespace smmforge
