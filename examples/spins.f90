! Two spins of a dimer in a magnetic field share a Fermi level, over MPI. The density matrix of the
! first spin goes to a Matrix Market file, and is read again.
program spins
  use mpi
  use smmforge
  implicit none
  integer(c_int32_t), target :: sizes(2) = 1
  real(c_double), target :: dense(2, 2), charges(2)
  type(c_ptr), target :: h(2), p(2)
  type(c_ptr) :: context, whole, saved
  type(smmforge_solver_report) :: report
  real(c_double) :: field
  integer :: spin, rank, error

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call smmforge_must(smmforge_create(context=context))
  do spin = 1, 2
    field = merge(-1, 1, spin == 1)
    dense = reshape([field, -1d0, -1d0, field], [2, 2])
    call smmforge_must(smmforge_matrix_from_dense(context, &
      smmforge_matrix_shape(symmetry=smmforge_symmetric, rows=2, row_sizes=c_loc(sizes)), &
      smmforge_dense(data=c_loc(dense)), c_null_ptr, whole))
    call smmforge_must(smmforge_matrix_distribute(whole, mpi_comm_world, 1, h(spin)))
    call smmforge_matrix_destroy(whole)
  end do

  call smmforge_must(smmforge_matrix_densities( &
    smmforge_density_problem(count=2, h=c_loc(h), occupied=2, temperature=0.01d0), &
    results=p, report=report))
  call smmforge_must(smmforge_matrix_write(p(1), "up.mtx"//c_null_char))

  if (rank == 0) then
    call smmforge_must(smmforge_matrix_read(context, "up.mtx"//c_null_char, stream=c_null_ptr, &
      matrix=saved))
    call smmforge_must(smmforge_matrix_diagonal(saved, c_loc(charges)))
    print '(a, 2f9.6, a, f9.6)', "spin up:", charges, ", entropy", report%entropy
    call smmforge_matrix_destroy(saved)
  end if
  do spin = 1, 2
    call smmforge_matrix_destroy(p(spin))
    call smmforge_matrix_destroy(h(spin))
  end do
  call smmforge_destroy(context)
  call mpi_finalize(error)
end program
