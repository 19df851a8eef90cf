! Blocks as DBCSR has them, with indices from 1: first a stack of products, and then a whole
! block-sparse product. On a GPU, pass device addresses and a stream.
program dbcsr_blocks
  use smmforge
  implicit none
  real(c_double), target :: a(8) = [1, 2, 3, 4, 5, 6, 7, 8]  ! two column-major blocks of 2 x 2
  real(c_double), target :: b(8) = [1, 0, 0, 1, 2, 0, 0, 2]
  real(c_double), target :: c(4) = 0
  integer(c_int32_t), target :: stack(3, 2) = reshape([1, 1, 1, 5, 5, 1], [3, 2])
  integer(c_int32_t), target :: sizes(2) = 2
  integer(c_int32_t), target :: a_starts(2) = [1, 3], a_columns(2) = [1, 2]
  integer(c_int32_t), target :: b_starts(3) = [1, 2, 3], b_columns(2) = [1, 1]
  integer(c_int32_t) :: c_columns(1)
  integer(c_int) :: source
  type(c_ptr) :: context, plan
  type(smmforge_plan_info) :: info

  call smmforge_must(smmforge_create(smmforge_options(backend=smmforge_backend_cpu), context))

  call smmforge_must(smmforge_multiply_stack(context, smmforge_product(m=2, n=2, k=2, index_base=1), &
                                             c_loc(stack), 2_c_int64_t, c_loc(a), c_loc(b), c_loc(c), &
                                             c_null_ptr, source))
  print '(a, 4f5.1, 1x, a)', "stack:", c, smmforge_source_name(source)

  ! A is one row of two blocks, and B one column. With no pattern for C, the plan finds it.
  call smmforge_must(smmforge_plan_create(context, smmforge_plan_options(index_base=1), &
    smmforge_block_pattern(rows=1, cols=2, row_sizes=c_loc(sizes), col_sizes=c_loc(sizes), &
                           row_starts=c_loc(a_starts), columns=c_loc(a_columns)), &
    smmforge_block_pattern(rows=2, cols=1, row_sizes=c_loc(sizes), col_sizes=c_loc(sizes), &
                           row_starts=c_loc(b_starts), columns=c_loc(b_columns)), &
    stream=c_null_ptr, plan=plan))
  call smmforge_must(smmforge_plan_describe(plan, info))
  call smmforge_must(smmforge_plan_result(context, plan, columns=c_columns, stream=c_null_ptr))
  call smmforge_must(smmforge_plan_run(context, plan, c_null_ptr, c_loc(a), c_loc(b), c_null_ptr, &
                                       c_loc(c), c_null_ptr, c_null_ptr))
  print '(a, 4f5.1, a, i0, a, i0)', "plan: ", c, " from ", info%products, " products in column ", c_columns

  call smmforge_plan_destroy(plan)
  call smmforge_destroy(context)
end program
