! smmforge.h for Fortran 2018, name for name. That header documents each argument.
!
! An array in the back end's memory is a type(c_ptr), and so is a stream. Where C takes NULL for a
! struct, a source or a host array, the argument is optional. Each type starts with its struct_size
! set and all else zero.
module smmforge
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: smmforge_ok = 0, smmforge_invalid_argument, smmforge_unavailable, &
                  smmforge_compile_failed, smmforge_device_error, smmforge_out_of_memory, &
                  smmforge_internal_error, smmforge_stopped
    enumerator :: smmforge_backend_default = 0, smmforge_backend_cpu, smmforge_backend_cuda
    enumerator :: smmforge_f64 = 0, smmforge_f32, smmforge_c64, smmforge_c128
    enumerator :: smmforge_b_normal = 0, smmforge_b_transposed
    enumerator :: smmforge_source_exact = 0, smmforge_source_neighbour, &
                  smmforge_source_heuristic, smmforge_source_generic
    enumerator :: smmforge_route_best = 0, smmforge_route_patches, smmforge_route_stacks, &
                  smmforge_route_dense
    enumerator :: smmforge_general = 0, smmforge_symmetric, smmforge_antisymmetric, &
                  smmforge_hermitian
    enumerator :: smmforge_op_none = 0, smmforge_op_transpose, smmforge_op_conjugate, &
                  smmforge_op_adjoint
    enumerator :: smmforge_host = 0, smmforge_device
    enumerator :: smmforge_norm_frobenius = 0, smmforge_norm_largest_element, &
                  smmforge_norm_largest_row_sum
    enumerator :: smmforge_method_trs4 = 0, smmforge_method_tc2, smmforge_method_sign, &
                  smmforge_method_expansion, smmforge_method_diagonalise
    enumerator :: smmforge_pencil_x = 1, smmforge_pencil_y, smmforge_pencil_z, smmforge_pencil_c
    enumerator :: smmforge_order_gpu = 0, smmforge_order_cpu
    enumerator :: smmforge_duplicates_add = 0, smmforge_duplicates_overwrite, &
                  smmforge_duplicates_error
    enumerator :: smmforge_value = 0, smmforge_array, smmforge_const_array
    enumerator :: smmforge_opaque = 0, smmforge_signed, smmforge_unsigned, smmforge_float, &
                  smmforge_bfloat, smmforge_complex, smmforge_bool
  end enum

  type, bind(c) :: smmforge_options
    integer(c_size_t) :: struct_size = 16
    integer(c_int32_t) :: backend = 0, threads = 0
  end type

  type, bind(c) :: smmforge_product
    integer(c_size_t) :: struct_size = 56
    integer(c_int64_t) :: m = 0, n = 0, k = 0
    integer(c_int32_t) :: type = 0, b_layout = 0
    integer(c_int64_t) :: index_base = 0
    type(c_ptr) :: alpha = c_null_ptr
  end type

  type, bind(c) :: smmforge_mixed
    integer(c_size_t) :: struct_size = 48
    integer(c_int32_t) :: type = 0, stride = 0
    integer(c_int64_t) :: transpose_limit = 0, index_base = 0
    type(c_ptr) :: alpha = c_null_ptr, device_tasks = c_null_ptr
  end type

  type, bind(c) :: smmforge_batch
    integer(c_size_t) :: struct_size = 120
    integer(c_int64_t) :: type = 0, count = 0, m = 0, n = 0, k = 0
    integer(c_int64_t) :: a_strides(3) = 0, b_strides(3) = 0, c_strides(3) = 0
  end type

  type, bind(c) :: smmforge_block_index
    integer(c_size_t) :: struct_size = 64
    integer(c_int32_t) :: type = 0, index_base = 0
    integer(c_int64_t) :: rows = 0, cols = 0, count = 0
    type(c_ptr) :: row_sizes = c_null_ptr, col_sizes = c_null_ptr, blocks = c_null_ptr
  end type

  type, bind(c) :: smmforge_block_pattern
    integer(c_size_t) :: struct_size = 64
    integer(c_int64_t) :: rows = 0, cols = 0
    type(c_ptr) :: row_sizes = c_null_ptr, col_sizes = c_null_ptr, row_starts = c_null_ptr, &
                   columns = c_null_ptr, offsets = c_null_ptr
  end type

  type, bind(c) :: smmforge_plan_options
    integer(c_size_t) :: struct_size = 32
    integer(c_int32_t) :: type = 0, route = 0
    integer(c_int64_t) :: index_base = 0
    real(c_double) :: filter = 0
  end type

  type, bind(c) :: smmforge_plan_info
    integer(c_size_t) :: struct_size = 80
    integer(c_int64_t) :: c_blocks = 0, a_length = 0, b_length = 0, c_length = 0, products = 0
    real(c_double) :: flops = 0
    integer(c_int64_t) :: plan_bytes = 0, workspace_bytes = 0, route = 0
  end type

  type, bind(c) :: smmforge_matrix_shape
    integer(c_size_t) :: struct_size = 48
    integer(c_int32_t) :: type = 0, symmetry = 0
    integer(c_int64_t) :: rows = 0, cols = 0
    type(c_ptr) :: row_sizes = c_null_ptr, col_sizes = c_null_ptr
  end type

  type, bind(c) :: smmforge_block_csr
    integer(c_size_t) :: struct_size = 56
    type(c_ptr) :: row_starts = c_null_ptr, columns = c_null_ptr, offsets = c_null_ptr, &
                   values = c_null_ptr
    integer(c_int32_t) :: index_base = 0, row_major = 0, index_memory = 0, values_memory = 0
  end type

  type, bind(c) :: smmforge_dense
    integer(c_size_t) :: struct_size = 40
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: row_stride = 0, col_stride = 0, memory = 0
  end type

  type, bind(c) :: smmforge_matrix_info
    integer(c_size_t) :: struct_size = 48
    integer(c_int64_t) :: height = 0, width = 0, blocks = 0, length = 0, ranks = 0
  end type

  type, bind(c) :: smmforge_read_options
    integer(c_size_t) :: struct_size = 56
    integer(c_int32_t) :: sets_type = 0, type = 0
    integer(c_int64_t) :: rows = 0, cols = 0
    type(c_ptr) :: row_sizes = c_null_ptr, col_sizes = c_null_ptr
    integer(c_int64_t) :: block_size = 0
  end type

  type, bind(c) :: smmforge_multiply_options
    integer(c_size_t) :: struct_size = 72
    type(c_ptr) :: alpha = c_null_ptr, beta = c_null_ptr
    integer(c_int32_t) :: op_a = 0, op_b = 0, symmetry = 0, keep_pattern = 0
    real(c_double) :: filter = 0
    integer(c_int32_t) :: loose = 0, in_floats = 0, keep_small = 0, route = 0
    type(c_ptr) :: row_counts = c_null_ptr
  end type

  type, bind(c) :: smmforge_multiply_report
    integer(c_size_t) :: struct_size = 32
    real(c_double) :: flops = 0
    integer(c_int32_t) :: route = 0, planned = 0
    integer(c_int64_t) :: parts = 0
  end type

  type, bind(c) :: smmforge_sum_options
    integer(c_size_t) :: struct_size = 48
    type(c_ptr) :: factors = c_null_ptr, ops = c_null_ptr, shift = c_null_ptr
    real(c_double) :: filter = 0
    integer(c_int32_t) :: sets_symmetry = 0, symmetry = 0
  end type

  type, bind(c) :: smmforge_solver_report
    integer(c_size_t) :: struct_size = 80
    type(c_ptr) :: method = c_null_ptr
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: error = 0, flops = 0, chemical_potential = 0, condition = 0
    real(c_double) :: entropy = 0, occupied = 0
    integer(c_int64_t) :: dropped = 0
  end type

  type, bind(c) :: smmforge_solver_options
    integer(c_size_t) :: struct_size = 48
    real(c_double) :: filter = 0
    integer(c_int32_t) :: loose = 0, order = 0
    type(c_funptr) :: on_iteration = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    real(c_double) :: threshold = 0
  end type

  type, bind(c) :: smmforge_density_problem
    integer(c_size_t) :: struct_size = 88
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: h = c_null_ptr, s = c_null_ptr, inverse_sqrt = c_null_ptr, weights = c_null_ptr
    real(c_double) :: occupied = 0, temperature = 0, chemical_potential = 0
    integer(c_int64_t) :: sets_chemical_potential = 0
    integer(c_int32_t) :: sets_method = 0, method = 0
  end type

  type, bind(c) :: smmforge_pencils
    integer(c_size_t) :: struct_size = 72
    integer(c_int32_t) :: type = 0, order = 0
    integer(c_int64_t) :: width = 0, extent(3) = 0, padded(3) = 0
  end type

  type, bind(c) :: smmforge_coo
    integer(c_size_t) :: struct_size = 80
    integer(c_int32_t) :: type = 0, index_base = 0
    integer(c_int64_t) :: rows = 0, cols = 0, count = 0
    type(c_ptr) :: row_indices = c_null_ptr, col_indices = c_null_ptr, values = c_null_ptr
    integer(c_int32_t) :: on_host = 0, duplicates = 0
    integer(c_int64_t) :: hack_size = 0
  end type

  type, bind(c) :: smmforge_columns
    integer(c_size_t) :: struct_size = 48
    integer(c_int64_t) :: count = 0, x_strides(2) = 0, y_strides(2) = 0
  end type

  type, bind(c) :: smmforge_kernel_description
    integer(c_size_t) :: struct_size = 104
    type(c_ptr) :: source = c_null_ptr, file = c_null_ptr, name = c_null_ptr, sizes = c_null_ptr, &
                   tunables = c_null_ptr, options = c_null_ptr
    type(c_funptr) :: legal = c_null_funptr, launch = c_null_funptr
    type(c_ptr) :: user = c_null_ptr, records = c_null_ptr
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: scratch = 0
  end type

  type, bind(c) :: smmforge_argument
    integer(c_size_t) :: struct_size = 40
    integer(c_int32_t) :: passing = 0, number = 0
    integer(c_int64_t) :: element_bytes = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: bytes = 0
  end type

  type, bind(c) :: smmforge_hll_arrays
    integer(c_size_t) :: struct_size = 56
    type(c_ptr) :: row_lengths = c_null_ptr, row_starts = c_null_ptr, hack_offsets = c_null_ptr, &
                   diagonals = c_null_ptr, columns = c_null_ptr, values = c_null_ptr
  end type

  type, bind(c) :: smmforge_grid_level
    integer(c_int32_t) :: period(3) = 0, sides(3) = 0, shift(3) = 0, border(3) = 0
    real(c_double) :: steps(3, 3) = 0  ! Column c leads from one point to the next along axis c.
  end type

  type, bind(c) :: smmforge_gaussian_set
    integer(c_int32_t) :: kind = 0, l = 0, primitives = 0, functions = 0
    type(c_ptr) :: exponents = c_null_ptr, weights = c_null_ptr
  end type

  type, bind(c) :: smmforge_gaussian_task
    integer(c_int32_t) :: level = 0, mask = 0, atom(2) = 0, set(2) = 0, primitive(2) = 0
    integer(c_int64_t) :: block = 0
    real(c_double) :: radius = 0, apart(3) = 0
  end type

  type, bind(c) :: smmforge_gaussian_input
    integer(c_size_t) :: struct_size = 96
    integer(c_int64_t) :: level_count = 0
    type(c_ptr) :: levels = c_null_ptr
    integer(c_int64_t) :: set_count = 0
    type(c_ptr) :: sets = c_null_ptr
    integer(c_int64_t) :: atom_count = 0
    type(c_ptr) :: positions = c_null_ptr, kinds = c_null_ptr
    integer(c_int64_t) :: task_count = 0
    type(c_ptr) :: tasks = c_null_ptr
    integer(c_int64_t) :: length = 0, stepped = 0
  end type

  interface
    integer(c_int) function smmforge_create(options, context) bind(c)
      import
      type(smmforge_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: context
    end function

    subroutine smmforge_destroy(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function smmforge_multiply_stack(context, product, stack, count, a, b, c, &
        stream, source) bind(c)
      import
      type(c_ptr), value :: context, stack, a, b, c, stream
      type(smmforge_product), intent(in) :: product
      integer(c_int64_t), value :: count
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_prepare_stack(context, product, stream, source) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_product), intent(in) :: product
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_multiply_mixed(context, mixed, tasks, count, a, b, c, stream, &
        source) bind(c)
      import
      type(c_ptr), value :: context, a, b, c, stream
      type(smmforge_mixed), intent(in) :: mixed
      integer(c_int32_t), intent(in) :: tasks(*)
      integer(c_int64_t), value :: count
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_check_stack(context, product, stack, count, a_length, &
        b_length, c_length, stream) bind(c)
      import
      type(c_ptr), value :: context, stack, stream
      type(smmforge_product), intent(in) :: product
      integer(c_int64_t), value :: count, a_length, b_length, c_length
    end function

    integer(c_int) function smmforge_check_mixed(context, mixed, tasks, count, a_length, b_length, &
        c_length) bind(c)
      import
      type(c_ptr), value :: context
      type(smmforge_mixed), intent(in) :: mixed
      integer(c_int32_t), intent(in) :: tasks(*)
      integer(c_int64_t), value :: count, a_length, b_length, c_length
    end function

    integer(c_int) function smmforge_multiply_batch(context, batch, a, b, c, stream, source) bind(c)
      import
      type(c_ptr), value :: context, a, b, c, stream
      type(smmforge_batch), intent(in) :: batch
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_transpose_blocks(context, type, m, n, offsets, count, data, &
        stream, source) bind(c)
      import
      type(c_ptr), value :: context, offsets, data, stream
      integer(c_int32_t), value :: type
      integer(c_int64_t), value :: m, n, count
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_block_norms(context, type, offsets, lengths, count, data, &
        norms, stream, source) bind(c)
      import
      type(c_ptr), value :: context, offsets, lengths, data, norms, stream
      integer(c_int32_t), value :: type
      integer(c_int64_t), value :: count
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_transpose_matrix(context, index, data, stream) bind(c)
      import
      type(c_ptr), value :: context, data, stream
      type(smmforge_block_index), intent(in) :: index
    end function

    integer(c_int) function smmforge_matrix_norms(context, index, data, norms, stream) bind(c)
      import
      type(c_ptr), value :: context, data, norms, stream
      type(smmforge_block_index), intent(in) :: index
    end function

    integer(c_int) function smmforge_plan_create(context, options, a, b, c, stream, plan) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_plan_options), intent(in), optional :: options
      type(smmforge_block_pattern), intent(in) :: a, b
      type(smmforge_block_pattern), intent(in), optional :: c
      type(c_ptr), intent(out) :: plan
    end function

    subroutine smmforge_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function smmforge_plan_describe(plan, info) bind(c)
      import
      type(c_ptr), value :: plan
      type(smmforge_plan_info), intent(inout) :: info
    end function

    integer(c_int) function smmforge_plan_result(context, plan, row_starts, columns, offsets, &
        stream) bind(c)
      import
      type(c_ptr), value :: context, plan, stream
      integer(c_int32_t), intent(out), optional :: row_starts(*), columns(*), offsets(*)
    end function

    integer(c_int) function smmforge_plan_run(context, plan, alpha, a, b, beta, c, workspace, &
        stream, source) bind(c)
      import
      type(c_ptr), value :: context, plan, alpha, a, b, beta, c, workspace, stream
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_matrix_from_blocks(context, shape, blocks, stream, &
        matrix) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_matrix_shape), intent(in) :: shape
      type(smmforge_block_csr), intent(in) :: blocks
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function smmforge_matrix_from_dense(context, shape, dense, stream, &
        matrix) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_matrix_shape), intent(in) :: shape
      type(smmforge_dense), intent(in) :: dense
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function smmforge_matrix_to_blocks(matrix, blocks, stream) bind(c)
      import
      type(c_ptr), value :: matrix, stream
      type(smmforge_block_csr), intent(in) :: blocks
    end function

    integer(c_int) function smmforge_matrix_to_dense(matrix, dense, stream) bind(c)
      import
      type(c_ptr), value :: matrix, stream
      type(smmforge_dense), intent(in) :: dense
    end function

    ! The name of a file ends with c_null_char.
    integer(c_int) function smmforge_matrix_read(context, file, options, stream, matrix) bind(c)
      import
      type(c_ptr), value :: context, stream
      character(kind=c_char), intent(in) :: file(*)
      type(smmforge_read_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: matrix
    end function

    integer(c_int) function smmforge_matrix_write(matrix, file) bind(c)
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: file(*)
    end function

    ! The communicator is the integer of the module mpi, or the MPI_VAL of one of mpi_f08.
    integer(c_int) function smmforge_matrix_distribute(matrix, communicator, whole, result) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int32_t), value :: communicator, whole
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_collect(matrix, owners, result) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int32_t), intent(in), optional :: owners(*)
      type(c_ptr), intent(out) :: result
    end function

    subroutine smmforge_matrix_destroy(matrix) bind(c)
      import
      type(c_ptr), value :: matrix
    end subroutine

    integer(c_int) function smmforge_matrix_describe(matrix, shape, info) bind(c)
      import
      type(c_ptr), value :: matrix
      type(smmforge_matrix_shape), intent(inout), optional :: shape
      type(smmforge_matrix_info), intent(inout), optional :: info
    end function

    integer(c_int) function smmforge_matrix_multiply(a, b, c, options, result, report) bind(c)
      import
      type(c_ptr), value :: a, b, c
      type(smmforge_multiply_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
      type(smmforge_multiply_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_matrix_sum(count, terms, options, result) bind(c)
      import
      integer(c_int64_t), value :: count
      type(c_ptr), intent(in) :: terms(*)
      type(smmforge_sum_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_with_symmetry(matrix, symmetry, result) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int32_t), value :: symmetry
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_convert(matrix, type, result) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int32_t), value :: type
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_multiply_elements(x, y, result) bind(c)
      import
      type(c_ptr), value :: x, y
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_scale(matrix, left, right, result) bind(c)
      import
      type(c_ptr), value :: matrix, left, right
      type(c_ptr), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_block(matrix, row, col, values, present) bind(c)
      import
      type(c_ptr), value :: matrix, values
      integer(c_int64_t), value :: row, col
      integer(c_int32_t), intent(out), optional :: present
    end function

    integer(c_int) function smmforge_matrix_diagonal(matrix, values) bind(c)
      import
      type(c_ptr), value :: matrix, values
    end function

    integer(c_int) function smmforge_matrix_apply(a, op, columns, alpha, x, beta, y, stream) bind(c)
      import
      type(c_ptr), value :: a, alpha, beta, stream
      integer(c_int32_t), value :: op
      integer(c_int64_t), value :: columns
      type(smmforge_dense), intent(in) :: x, y
    end function

    integer(c_int) function smmforge_matrix_trace(matrix, result) bind(c)
      import
      type(c_ptr), value :: matrix
      real(c_double), intent(out) :: result(2)
    end function

    integer(c_int) function smmforge_matrix_dot(x, y, result) bind(c)
      import
      type(c_ptr), value :: x, y
      real(c_double), intent(out) :: result(2)
    end function

    integer(c_int) function smmforge_matrix_norm(matrix, kind, result) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int32_t), value :: kind
      real(c_double), intent(out) :: result
    end function

    integer(c_int) function smmforge_matrix_bounds(matrix, steps, tolerance, bounds, &
        converged) bind(c)
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: steps
      real(c_double), value :: tolerance
      real(c_double), intent(out) :: bounds(2)
      integer(c_int32_t), intent(out), optional :: converged
    end function

    integer(c_int) function smmforge_matrix_sign(a, options, result, report) bind(c)
      import
      type(c_ptr), value :: a
      type(smmforge_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
      type(smmforge_solver_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_matrix_inverse(s, options, result, report) bind(c)
      import
      type(c_ptr), value :: s
      type(smmforge_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
      type(smmforge_solver_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_matrix_sqrt(s, options, root, inverse_root, report) bind(c)
      import
      type(c_ptr), value :: s
      type(smmforge_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out), optional :: root, inverse_root
      type(smmforge_solver_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_matrix_density(h, s, occupied, method, options, result, &
        report) bind(c)
      import
      type(c_ptr), value :: h, s
      integer(c_int64_t), value :: occupied
      integer(c_int32_t), value :: method
      type(smmforge_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
      type(smmforge_solver_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_matrix_densities(problem, options, results, energy_weighted, &
        report) bind(c)
      import
      type(smmforge_density_problem), intent(in) :: problem
      type(smmforge_solver_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: results(*)
      type(c_ptr), intent(out), optional :: energy_weighted(*)
      type(smmforge_solver_report), intent(inout), optional :: report
    end function

    integer(c_int) function smmforge_pencil_size(pencils, size) bind(c)
      import
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int64_t), intent(out) :: size
    end function

    integer(c_int) function smmforge_pencil_reorder(context, pencils, from, to, in, out, stream, &
        source) bind(c)
      import
      type(c_ptr), value :: context, in, out, stream
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int32_t), value :: from, to
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_pencil_split(context, pencils, from, in, y, z, stream, &
        source) bind(c)
      import
      type(c_ptr), value :: context, in, y, z, stream
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int32_t), value :: from
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_pencil_sum(context, pencils, x, y, z, stream, source) bind(c)
      import
      type(c_ptr), value :: context, x, y, z, stream
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_pencil_axpby(context, pencils, alpha, x, beta, y, stream, &
        source) bind(c)
      import
      type(c_ptr), value :: context, x, y, stream
      type(smmforge_pencils), intent(in) :: pencils
      real(c_double), value :: alpha, beta
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_pencil_dot(context, pencils, layout, x, y, result, stream, &
        source) bind(c)
      import
      type(c_ptr), value :: context, x, y, result, stream
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int32_t), value :: layout
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_pencil_halo(context, pencils, layout, depth, in, start, end, &
        stream, source) bind(c)
      import
      type(c_ptr), value :: context, in, start, end, stream
      type(smmforge_pencils), intent(in) :: pencils
      integer(c_int32_t), value :: layout
      integer(c_int64_t), value :: depth
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_hll_create(context, coo, stream, hll) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_coo), intent(in) :: coo
      type(c_ptr), intent(out) :: hll
    end function

    subroutine smmforge_hll_destroy(hll) bind(c)
      import
      type(c_ptr), value :: hll
    end subroutine

    integer(c_int) function smmforge_hll_refresh(context, hll, values, on_host, stream) bind(c)
      import
      type(c_ptr), value :: context, hll, values, stream
      integer(c_int32_t), value :: on_host
    end function

    integer(c_int) function smmforge_hll_multiply(context, hll, alpha, x, beta, y, stream, source) &
        bind(c)
      import
      type(c_ptr), value :: context, hll, alpha, x, beta, y, stream
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_hll_multiply_columns(context, hll, columns, alpha, x, beta, &
        y, stream, source) bind(c)
      import
      type(c_ptr), value :: context, hll, alpha, x, beta, y, stream
      type(smmforge_columns), intent(in) :: columns
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_hll_sizes(hll, entries, hacks, slots) bind(c)
      import
      type(c_ptr), value :: hll
      integer(c_int64_t), intent(out), optional :: entries, hacks, slots
    end function

    integer(c_int) function smmforge_hll_read(context, hll, arrays, stream) bind(c)
      import
      type(c_ptr), value :: context, hll, stream
      type(smmforge_hll_arrays), intent(in) :: arrays
    end function

    integer(c_int) function smmforge_gaussians_create(context, input, stream, gaussians) bind(c)
      import
      type(c_ptr), value :: context, stream
      type(smmforge_gaussian_input), intent(in) :: input
      type(c_ptr), intent(out) :: gaussians
    end function

    subroutine smmforge_gaussians_destroy(gaussians) bind(c)
      import
      type(c_ptr), value :: gaussians
    end subroutine

    integer(c_int) function smmforge_gaussians_sizes(gaussians, points, bytes) bind(c)
      import
      type(c_ptr), value :: gaussians
      integer(c_int64_t), intent(out), optional :: points, bytes
    end function

    integer(c_int) function smmforge_gaussians_collocate(context, gaussians, tau, density, grids, &
                                                         stream, source) bind(c)
      import
      type(c_ptr), value :: context, gaussians, density, grids, stream
      integer(c_int32_t), value :: tau
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_gaussians_integrate(context, gaussians, tau, grids, blocks, &
                                                         density, forces, virial, stream, source) &
        bind(c)
      import
      type(c_ptr), value :: context, gaussians, grids, blocks, density, forces, virial, stream
      integer(c_int32_t), value :: tau
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_kernel_create(description, kernel) bind(c)
      import
      type(smmforge_kernel_description), intent(in) :: description
      type(c_ptr), intent(out) :: kernel
    end function

    subroutine smmforge_kernel_destroy(kernel) bind(c)
      import
      type(c_ptr), value :: kernel
    end subroutine

    integer(c_int) function smmforge_kernel_launch(context, kernel, sizes, arguments, count, &
                                                   stream, source) bind(c)
      import
      type(c_ptr), value :: context, kernel, stream
      integer(c_int32_t), intent(in), optional :: sizes(*)
      type(smmforge_argument), intent(in) :: arguments(*)
      integer(c_int64_t), value :: count
      integer(c_int), intent(out), optional :: source
    end function

    integer(c_int) function smmforge_kernel_configurations(kernel, sizes, values, capacity, &
                                                           count) bind(c)
      import
      type(c_ptr), value :: kernel
      integer(c_int32_t), intent(in), optional :: sizes(*)
      integer(c_int32_t), intent(out), optional :: values(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int) function smmforge_kernel_compile(kernel, sizes, settings, arch, cubin, &
                                                    capacity, bytes) bind(c)
      import
      type(c_ptr), value :: kernel, cubin
      integer(c_int32_t), intent(in), optional :: sizes(*)
      character(kind=c_char), intent(in), optional :: settings(*)
      integer(c_int32_t), value :: arch
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(out) :: bytes
    end function
  end interface

  private :: text_at

contains

  function smmforge_version() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="smmforge_version")
        import
      end function
    end interface
    text = text_at(in_c())
  end function

  function smmforge_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="smmforge_last_error")
        import
      end function
    end interface
    text = text_at(in_c())
  end function

  function smmforge_source_name(source) result(text)
    integer(c_int), intent(in) :: source
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c(source) bind(c, name="smmforge_source_name")
        import :: c_ptr, c_int
        integer(c_int), value :: source
      end function
    end interface
    text = text_at(in_c(source))
  end function

  ! Stops the program with the message of a call that failed.
  subroutine smmforge_must(status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int), intent(in) :: status
    if (status == smmforge_ok) return
    write (error_unit, '(2a)') "smmforge: ", smmforge_last_error()
    error stop 1
  end subroutine

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

end module
