! The half of the x3d2 back end that needs no x3d2, on a padded grid whose places follow from
! docs/pencils.md. It prints how many elements of each result are wrong.
program fields_test
  use smmforge_fields
  implicit none
  integer, parameter :: sz = 16, nx = 32, ny = 48, nz = 3, extent(3) = [17, 47, 2]
  real(kind(0d0)) :: u(nx, ny, nz), expected(sz, nx*ny*nz/sz, 3), found(sz, nx*ny*nz/sz, 3)
  real :: single(nx*ny*nz)
  type(smmforge_fields_t) :: fields
  integer :: i, j, k

  do concurrent(i=0:nx - 1, j=0:ny - 1, k=0:nz - 1)
    u(i + 1, j + 1, k + 1) = i + 100*j + 10000*k
    expected(mod(j, sz) + 1, 1 + i + nx*(j/sz + ny/sz*k), 1) = u(i + 1, j + 1, k + 1)
    expected(mod(i, sz) + 1, 1 + j + ny*(i/sz + nx/sz*k), 2) = u(i + 1, j + 1, k + 1)
    expected(mod(i, sz) + 1, 1 + k + nz*(i/sz + nx/sz*j), 3) = u(i + 1, j + 1, k + 1)
  end do

  fields = smmforge_fields_t([nx, ny, nz], sz, storage_size(u), threads=2)
  call fields%reorder(found(:, :, 1), 1, u, 4)
  call fields%reorder(found(:, :, 2), 2, found(:, :, 1), 1)
  call fields%reorder(found(:, :, 3), 3, found(:, :, 2), 2)
  print '(a, i0)', "reorder ", count(found /= expected)
  call fields%sum_into_x(found(:, :, 1), found(:, :, 2), 2)
  call fields%sum_into_x(found(:, :, 1), found(:, :, 3), 3)
  print '(a, i0)', "sum ", count(found(:, :, 1) /= 3*expected(:, :, 1))
  print '(a, i0)', "dot ", count([(fields%dot(expected(:, :, i), expected(:, :, i), i, extent), i=1, 3)] &
                                 /= sum(u(:extent(1), :extent(2), :extent(3))**2))

  fields = smmforge_fields_t([nx, ny, nz], sz, storage_size(single))
  call fields%reorder(single, 3, real(u), 4)
  print '(a, i0)', "single ", count(single /= real([expected(:, :, 3)]))
end program
