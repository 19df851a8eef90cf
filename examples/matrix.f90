! The inverse square root Z of an overlap matrix S, and the check that Z S Z is the identity.
program matrix
  use smmforge
  implicit none
  integer(c_int32_t), target :: sizes(2) = [2, 1], starts(3) = [1, 3, 4], columns(3) = [1, 2, 2]
  real(c_double), target :: values(7) = [4, 1, 1, 3, 1, 0, 2], dense(3, 3)
  type(c_ptr) :: context, s, z, zs, zsz
  type(smmforge_multiply_report) :: report
  real(c_double) :: trace(2)

  call smmforge_must(smmforge_create(context=context))
  call smmforge_must(smmforge_matrix_from_blocks(context, &
    smmforge_matrix_shape(symmetry=smmforge_symmetric, rows=2, row_sizes=c_loc(sizes)), &
    smmforge_block_csr(row_starts=c_loc(starts), columns=c_loc(columns), values=c_loc(values), &
                       index_base=1), c_null_ptr, s))
  call smmforge_must(smmforge_matrix_sqrt(s, inverse_root=z))
  call smmforge_must(smmforge_matrix_multiply(z, s, c_null_ptr, result=zs, report=report))
  call smmforge_must(smmforge_matrix_multiply(zs, z, c_null_ptr, &
    smmforge_multiply_options(filter=1d-8), zsz))
  call smmforge_must(smmforge_matrix_trace(zsz, trace))
  call smmforge_must(smmforge_matrix_to_dense(zsz, smmforge_dense(data=c_loc(dense)), c_null_ptr))
  print '(a, 2f9.6, a, i0, a)', "Z S Z:", dense(2, 2), trace(1), " after ", nint(report%flops), " flops"

  call smmforge_matrix_destroy(zsz)
  call smmforge_matrix_destroy(zs)
  call smmforge_matrix_destroy(z)
  call smmforge_matrix_destroy(s)
  call smmforge_destroy(context)
end program
