/* A program of release 0.1.0, whose headers are in this folder and never change. Each struct that
 * it passes ends at a page that may not be touched. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "smmforge.h"

static void* at_the_edge(const void* value, size_t size) {
  const size_t page = sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  return memcpy(pages + page - size, value, size);
}

#define STRUCT(type, ...) ((type*)at_the_edge(&(type){sizeof(type), __VA_ARGS__}, sizeof(type)))

static void must(smmforge_status status) {
  if (status == SMMFORGE_OK) return;
  puts(smmforge_last_error());
  exit(1);
}

static void stacks(smmforge_context* context) {
  const int32_t task[] = {1, 1, 1, 0, 1, 2};
  const int32_t two = 2;
  const int32_t origin[] = {0, 0, 0};
  const double alpha = 10;
  double data[] = {2, 3, 1, 4};
  float norms[2];
  const smmforge_product* product = STRUCT(smmforge_product, 1, 1, 1, .alpha = &alpha);
  const smmforge_mixed* mixed = STRUCT(smmforge_mixed, SMMFORGE_F64);
  const smmforge_block_index* index =
      STRUCT(smmforge_block_index, SMMFORGE_F64, 0, 1, 1, 1, &two, &two, origin);
  must(smmforge_prepare_stack(context, product, NULL, NULL));
  must(smmforge_check_stack(context, product, task + 3, 1, 4, 4, 4, NULL));
  must(smmforge_check_mixed(context, mixed, task, 1, 4, 4, 4));
  must(smmforge_multiply_stack(context, product, task + 3, 1, data, data, data, NULL, NULL));
  must(smmforge_multiply_mixed(context, mixed, task, 1, data, data, data, NULL, NULL));
  must(smmforge_transpose_matrix(context, index, data, NULL));
  printf("stacks %g", data[1]);
  must(smmforge_transpose_blocks(context, SMMFORGE_F64, 2, 2, origin, 1, data, NULL, NULL));
  must(smmforge_matrix_norms(context, index, data, norms, NULL));
  must(smmforge_block_norms(context, SMMFORGE_F64, origin, &two, 1, data, norms + 1, NULL, NULL));
  printf(" %g %g\n", norms[0], norms[1]);
}

static void plan(smmforge_context* context) {
  const int32_t two = 2;
  const int32_t starts[] = {0, 1};
  const double a[] = {1, 2, 3, 4};
  double c[4];
  int32_t c_starts[2];
  const smmforge_block_pattern* one =
      STRUCT(smmforge_block_pattern, 1, 1, &two, &two, starts, starts);
  smmforge_plan_info* info = STRUCT(smmforge_plan_info, 0);
  smmforge_plan* made = NULL;
  must(smmforge_plan_create(context, STRUCT(smmforge_plan_options, .filter = 1e-9), one, one, NULL,
                            NULL, &made));
  must(smmforge_plan_describe(made, info));
  must(smmforge_plan_result(context, made, c_starts, NULL, NULL, NULL));
  must(smmforge_plan_run(context, made, NULL, a, a, NULL, c, NULL, NULL, NULL));
  printf("plan %zu %g %d %d %g\n", info->struct_size, info->flops, (int)info->route, c_starts[1],
         c[3]);
  smmforge_plan_destroy(made);
}

static void pencils(smmforge_context* context) {
  enum { kPoints = 8 * 8 * 2 };
  const smmforge_pencils* grid = STRUCT(smmforge_pencils, .width = 8, .extent = {8, 8, 2});
  double c[kPoints];
  double x[kPoints];
  double y[kPoints];
  double z[kPoints];
  double dot = 0;
  int64_t size = 0;
  for (int i = 0; i < kPoints; ++i) c[i] = i;
  must(smmforge_pencil_size(grid, &size));
  must(smmforge_pencil_reorder(context, grid, SMMFORGE_PENCIL_C, SMMFORGE_PENCIL_X, c, x, NULL,
                               NULL));
  must(smmforge_pencil_split(context, grid, SMMFORGE_PENCIL_X, x, y, z, NULL, NULL));
  must(smmforge_pencil_sum(context, grid, x, y, z, NULL, NULL));
  must(smmforge_pencil_axpby(context, grid, 2, c, 0, y, NULL, NULL));
  must(smmforge_pencil_dot(context, grid, SMMFORGE_PENCIL_C, c, y, &dot, NULL, NULL));
  must(smmforge_pencil_halo(context, grid, SMMFORGE_PENCIL_X, 1, x, y, z, NULL, NULL));
  printf("pencils %d %g %g %g\n", (int)size, dot, y[1], z[1]);
}

static void hll(smmforge_context* context) {
  const int32_t indices[] = {0, 1};
  const double values[] = {2, 3};
  const double others[] = {5, 7};
  double y[2];
  double stored[2];
  int64_t slots = 0;
  smmforge_hll* made = NULL;
  must(smmforge_hll_create(
      context,
      STRUCT(smmforge_coo, SMMFORGE_F64, 0, 2, 2, 2, indices, indices, values, .hack_size = 2),
      NULL, &made));
  must(smmforge_hll_refresh(context, made, others, 1, NULL));
  must(smmforge_hll_multiply(context, made, NULL, values, NULL, y, NULL, NULL));
  must(smmforge_hll_sizes(made, NULL, NULL, &slots));
  must(smmforge_hll_read(context, made, STRUCT(smmforge_hll_arrays, .values = stored), NULL));
  printf("hll %g %d %g\n", y[1], (int)slots, stored[1]);
  smmforge_hll_destroy(made);
}

/* With an argument it leaves its context open. */
int main(int argc, char** argv) {
  smmforge_context* context = NULL;
  must(smmforge_create(STRUCT(smmforge_options, SMMFORGE_BACKEND_CPU, 1), &context));
  stacks(context);
  plan(context);
  pencils(context);
  hll(context);
  if (argc < 2 || argv[1] == NULL) smmforge_destroy(context);
  return 0;
}
