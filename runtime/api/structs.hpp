// The structs of smmforge.h, from a caller built against any release. Fields are only ever added at
// the end, and 0 means what the struct meant without them.
#pragma once

#include "runtime/ops/validate.hpp"
#include "smmforge.h"

namespace smmforge {

// The size of a struct in the release that brought it.
template <class Struct>
inline constexpr size_t kFirstSize = 0;

// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define SMMFORGE_FIRST_ENDED_WITH(Struct, field) \
  template <>                                    \
  inline constexpr size_t kFirstSize<Struct> =   \
      offsetof(Struct, field) + sizeof(decltype(Struct::field))
// NOLINTEND(bugprone-macro-parentheses)

SMMFORGE_FIRST_ENDED_WITH(smmforge_options, threads);
SMMFORGE_FIRST_ENDED_WITH(smmforge_product, alpha);
SMMFORGE_FIRST_ENDED_WITH(smmforge_mixed, device_tasks);
SMMFORGE_FIRST_ENDED_WITH(smmforge_block_index, blocks);
SMMFORGE_FIRST_ENDED_WITH(smmforge_block_pattern, offsets);
SMMFORGE_FIRST_ENDED_WITH(smmforge_plan_options, filter);
SMMFORGE_FIRST_ENDED_WITH(smmforge_plan_info, route);
SMMFORGE_FIRST_ENDED_WITH(smmforge_matrix_shape, col_sizes);
SMMFORGE_FIRST_ENDED_WITH(smmforge_block_csr, values_memory);
SMMFORGE_FIRST_ENDED_WITH(smmforge_dense, memory);
SMMFORGE_FIRST_ENDED_WITH(smmforge_matrix_info, length);
SMMFORGE_FIRST_ENDED_WITH(smmforge_multiply_options, row_counts);
SMMFORGE_FIRST_ENDED_WITH(smmforge_multiply_report, parts);
SMMFORGE_FIRST_ENDED_WITH(smmforge_sum_options, symmetry);
SMMFORGE_FIRST_ENDED_WITH(smmforge_solver_report, chemical_potential);
SMMFORGE_FIRST_ENDED_WITH(smmforge_solver_options, user);
SMMFORGE_FIRST_ENDED_WITH(smmforge_density_problem, method);
SMMFORGE_FIRST_ENDED_WITH(smmforge_read_options, block_size);
SMMFORGE_FIRST_ENDED_WITH(smmforge_pencils, padded);
SMMFORGE_FIRST_ENDED_WITH(smmforge_coo, hack_size);
SMMFORGE_FIRST_ENDED_WITH(smmforge_hll_arrays, values);
SMMFORGE_FIRST_ENDED_WITH(smmforge_columns, y_strides);
SMMFORGE_FIRST_ENDED_WITH(smmforge_gaussian_input, stepped);
SMMFORGE_FIRST_ENDED_WITH(smmforge_batch, c_strides);
SMMFORGE_FIRST_ENDED_WITH(smmforge_kernel_description, scratch);
SMMFORGE_FIRST_ENDED_WITH(smmforge_argument, bytes);

struct StructSizes {
  size_t first;
  size_t present;
};

template <class Struct>
constexpr StructSizes sizes_of() {
  static_assert(kFirstSize<Struct> > 0, "list the struct above");
  return {kFirstSize<Struct>, sizeof(Struct)};
}

void copy_struct_in(void* ours, const void* callers, StructSizes sizes, const char* name);
void copy_struct_out(void* callers, const void* ours, StructSizes sizes, const char* name);

// Fields that the caller lacks are 0. Those that we lack must be.
template <class Struct>
Struct read_struct(const Struct* given, const char* name) {
  Struct copy{};
  copy_struct_in(&copy, &required(given, name), sizes_of<Struct>(), name);
  return copy;
}

template <class Struct>
Struct read_options(const Struct* given) {
  return given == nullptr ? Struct{} : read_struct(given, "options");
}

// Writes the fields that the caller has, but for struct_size, and 0 to those that we lack.
template <class Struct>
void write_struct(Struct* to, const Struct& value, const char* name) {
  copy_struct_out(&required(to, name), &value, sizes_of<Struct>(), name);
}

// Refuses a wrong size before the work whose result goes there. Accepts null.
template <class Struct>
void check_writable(Struct* to, const char* name) {
  if (to != nullptr) write_struct(to, Struct{}, name);
}

}  // namespace smmforge
