! A Cartesian field goes into x3d2's x and y pencils, and the one is added to the other. Under CUDA
! Fortran, pass c_devloc of each device array and a stream.
program x3d2_pencils
  use smmforge
  implicit none
  integer, parameter :: sz = 8, nx = 16, ny = 8, nz = 3
  real(c_double), target :: u(nx, ny, nz), u_x(sz, nx, ny*nz/sz), u_y(sz, ny, nx*nz/sz), squares
  type(smmforge_pencils) :: grid
  type(c_ptr) :: context
  integer :: i

  u = reshape([(i, i=1, size(u))], shape(u))
  grid = smmforge_pencils(order=smmforge_order_cpu, width=sz, extent=[nx, ny, nz])
  call smmforge_must(smmforge_create(smmforge_options(backend=smmforge_backend_cpu), context))

  call smmforge_must(smmforge_pencil_reorder(context, grid, smmforge_pencil_c, smmforge_pencil_x, &
                                             c_loc(u), c_loc(u_x), c_null_ptr))
  call smmforge_must(smmforge_pencil_reorder(context, grid, smmforge_pencil_x, smmforge_pencil_y, &
                                             c_loc(u_x), c_loc(u_y), c_null_ptr))
  call smmforge_must(smmforge_pencil_sum(context, grid, c_loc(u_x), c_loc(u_y), c_null_ptr, c_null_ptr))
  call smmforge_must(smmforge_pencil_dot(context, grid, smmforge_pencil_x, c_loc(u_x), c_loc(u_x), &
                                         c_loc(squares), c_null_ptr))
  print '(a, f0.1, a, f0.1)', "u_x(2, 3, 1) = ", u_x(2, 3, 1), ", growth of the squares ", squares/sum(u**2)

  call smmforge_destroy(context)
end program
