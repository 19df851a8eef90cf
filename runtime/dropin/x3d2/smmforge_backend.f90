! A back end for x3d2: its OpenMP one, with smmforge's reorders, sums and scalar product. It is
! compiled in x3d2's build; see docs/pencils.md.
module m_smmforge_backend
  use mpi
  use omp_lib, only: omp_get_max_threads
  use m_allocator, only: allocator_t
  use m_common, only: dp, get_dirs_from_rdr, DIR_C, DIR_Y, DIR_Z, MPI_X3D2_DP, NULL_LOC
  use m_field, only: field_t
  use m_mesh, only: mesh_t
  use m_omp_backend, only: omp_backend_t
  use m_omp_common, only: SZ
  use smmforge_fields, only: smmforge_fields_t
  implicit none
  private

  type, public, extends(omp_backend_t) :: smmforge_backend_t
    type(smmforge_fields_t), private :: fields
  contains
    procedure :: reorder
    procedure :: sum_yintox
    procedure :: sum_zintox
    procedure :: scalar_product
  end type

  interface smmforge_backend_t
    module procedure make
  end interface

contains

  function make(mesh, allocator) result(backend)
    type(mesh_t), target, intent(inout) :: mesh
    class(allocator_t), target, intent(inout) :: allocator
    type(smmforge_backend_t) :: backend

    backend%omp_backend_t = omp_backend_t(mesh, allocator)
    backend%fields = smmforge_fields_t(allocator%get_padded_dims(DIR_C), SZ, storage_size(0.0_dp), &
                                       omp_get_max_threads())
  end function

  subroutine reorder(self, u_, u, direction)
    class(smmforge_backend_t) :: self
    class(field_t), intent(inout) :: u_
    class(field_t), intent(in) :: u
    integer, intent(in) :: direction
    integer :: from, to

    call get_dirs_from_rdr(from, to, direction)
    call self%fields%reorder(u_%data, to, u%data, from)
    call u_%set_data_loc(u%data_loc)
  end subroutine

  subroutine sum_yintox(self, u, u_)
    class(smmforge_backend_t) :: self
    class(field_t), intent(inout) :: u
    class(field_t), intent(in) :: u_

    call self%fields%sum_into_x(u%data, u_%data, DIR_Y)
  end subroutine

  subroutine sum_zintox(self, u, u_)
    class(smmforge_backend_t) :: self
    class(field_t), intent(inout) :: u
    class(field_t), intent(in) :: u_

    call self%fields%sum_into_x(u%data, u_%data, DIR_Z)
  end subroutine

  real(dp) function scalar_product(self, x, y) result(s)
    class(smmforge_backend_t) :: self
    class(field_t), intent(in) :: x, y
    integer :: ierr

    ! x3d2's own takes two directions, and refuses fields whose locations are unset or differ.
    if (x%dir /= y%dir .or. x%data_loc /= y%data_loc .or. x%data_loc == NULL_LOC) then
      s = self%omp_backend_t%scalar_product(x, y)
      return
    end if
    s = real(self%fields%dot(x%data, y%data, x%dir, self%mesh%get_dims(x%data_loc)), dp)
    call MPI_Allreduce(MPI_IN_PLACE, s, 1, MPI_X3D2_DP, MPI_SUM, MPI_COMM_WORLD, ierr)
  end function

end module
