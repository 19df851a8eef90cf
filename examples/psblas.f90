! A matrix in PSBLAS's coordinate form becomes hacked ELLPACK, and multiplies a vector. On a GPU,
! x and y are device addresses, and the entries may stay on the host.
program psblas_hll
  use smmforge
  implicit none
  integer(c_int32_t), target :: ia(4) = [3, 1, 2, 1], ja(4) = [3, 1, 1, 3]
  real(c_double), target :: val(4) = [4, 1, 3, 2], x(3) = [1, 10, 100], y(3)
  integer(c_int64_t) :: slots
  type(c_ptr) :: context, matrix

  call smmforge_must(smmforge_create(smmforge_options(backend=smmforge_backend_cpu), context))
  call smmforge_must(smmforge_hll_create(context, &
    smmforge_coo(index_base=1, rows=3, cols=3, count=4, row_indices=c_loc(ia), &
                 col_indices=c_loc(ja), values=c_loc(val), on_host=1, hack_size=2), &
    c_null_ptr, matrix))
  call smmforge_must(smmforge_hll_sizes(matrix, slots=slots))
  call smmforge_must(smmforge_hll_multiply(context, matrix, c_null_ptr, c_loc(x), c_null_ptr, &
                                           c_loc(y), c_null_ptr))
  print '(a, 3f6.1, a, i0, a)', "y =", y, " from ", slots, " slots"

  call smmforge_hll_destroy(matrix)
  call smmforge_destroy(context)
end program
