! The fields of x3d2's OpenMP back end, on the CPU. This half needs no module of x3d2's.
!
! A direction is x3d2's DIR_X, DIR_Y, DIR_Z or DIR_C, and a field is a whole block of its allocator.
! A failure stops the program with its cause, as x3d2's own do.
module smmforge_fields
  use smmforge
  implicit none
  private

  type, public :: smmforge_fields_t
    private
    type(smmforge_pencils) :: grid
  contains
    procedure :: reorder
    procedure :: sum_into_x
    procedure :: dot
  end type

  interface smmforge_fields_t
    module procedure make
  end interface

  ! x3d2 copies its back ends and never frees one, so all share a context that lasts.
  type(c_ptr) :: context = c_null_ptr

contains

  ! `bits` is the storage size of an element. Without `threads`, SMMFORGE_THREADS applies.
  function make(padded, sz, bits, threads) result(fields)
    integer, intent(in) :: padded(3), sz, bits
    integer, intent(in), optional :: threads
    type(smmforge_fields_t) :: fields
    type(smmforge_options) :: options

    if (bits /= 32 .and. bits /= 64) error stop "smmforge: a field's elements have 32 or 64 bits"
    fields%grid = smmforge_pencils(type=merge(smmforge_f64, smmforge_f32, bits == 64), &
                                   order=smmforge_order_cpu, width=sz, extent=padded, padded=padded)
    if (c_associated(context)) return
    options%backend = smmforge_backend_cpu
    if (present(threads)) options%threads = threads
    call smmforge_must(smmforge_create(options, context))
  end function

  subroutine reorder(self, out, to, in, from)
    class(smmforge_fields_t), intent(in) :: self
    type(*), target, intent(inout) :: out(*)
    type(*), target, intent(in) :: in(*)
    integer, intent(in) :: to, from

    call smmforge_must(smmforge_pencil_reorder(context, self%grid, from, to, c_loc(in), &
                                               c_loc(out), c_null_ptr))
  end subroutine

  ! x = x + other, whose direction is y or z.
  subroutine sum_into_x(self, x, other, direction)
    class(smmforge_fields_t), intent(in) :: self
    type(*), target, intent(inout) :: x(*)
    type(*), target, intent(in) :: other(*)
    integer, intent(in) :: direction
    type(c_ptr) :: y, z

    y = c_null_ptr
    z = c_null_ptr
    if (direction == smmforge_pencil_y) y = c_loc(other)
    if (direction == smmforge_pencil_z) z = c_loc(other)
    call smmforge_must(smmforge_pencil_sum(context, self%grid, c_loc(x), y, z, c_null_ptr))
  end subroutine

  ! Over this rank's points, of which there are `extent`.
  real(c_double) function dot(self, x, y, direction, extent)
    class(smmforge_fields_t), intent(in) :: self
    type(*), target, intent(in) :: x(*), y(*)
    integer, intent(in) :: direction, extent(3)
    type(smmforge_pencils) :: grid
    real(c_double), target :: total

    grid = self%grid
    grid%extent = extent
    call smmforge_must(smmforge_pencil_dot(context, grid, direction, c_loc(x), c_loc(y), &
                                           c_loc(total), c_null_ptr))
    dot = total
  end function

end module
