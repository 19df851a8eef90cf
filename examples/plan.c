/* Squares a block-diagonal matrix with blocks of 1 and 2, on the CPU. For a GPU, make the context
 * with SMMFORGE_BACKEND_CUDA and pass the values as device pointers. */
#include <smmforge.h>
#include <stdio.h>
#include <stdlib.h>

static void must(smmforge_status status) {
  if (status == SMMFORGE_OK) return;
  fprintf(stderr, "%s\n", smmforge_last_error());
  exit(1);
}

int main(void) {
  const int32_t sizes[] = {1, 2};
  const int32_t starts[] = {0, 1, 2};
  const int32_t columns[] = {0, 1};
  const smmforge_block_pattern pattern = {sizeof pattern, 2,      2,       sizes,
                                          sizes,          starts, columns, NULL};
  const double a[] = {3, 1, 2, 3, 4};

  const smmforge_options options = {sizeof options, SMMFORGE_BACKEND_CPU, 0};
  smmforge_context* context = NULL;
  smmforge_plan* plan = NULL;
  smmforge_plan_info info = {.struct_size = sizeof info};
  must(smmforge_create(&options, &context));
  must(smmforge_plan_create(context, NULL, &pattern, &pattern, NULL, NULL, &plan));
  must(smmforge_plan_describe(plan, &info));

  double* c = malloc(info.c_length * sizeof *c);
  must(smmforge_plan_run(context, plan, NULL, a, a, NULL, c, NULL, NULL, NULL));
  printf("C = %g, [%g %g; %g %g]\n", c[0], c[1], c[3], c[2], c[4]);

  free(c);
  smmforge_plan_destroy(plan);
  smmforge_destroy(context);
  return 0;
}
