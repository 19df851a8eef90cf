/* smmforge: GPU and CPU kernels for block-structured scientific codes. See docs/api.md.
 *
 * Every function may be called from any thread, and none exits or throws. On the CUDA back end the
 * arrays are device memory unless said otherwise, `stream` is a cudaStream_t or CUstream, and a
 * call returns once its work is queued. On the CPU back end they are host memory, `stream` is
 * ignored, and a call returns when its work is done.
 *
 * Structs can grow: zero one, then set `struct_size` to its sizeof. */
#ifndef SMMFORGE_H
#define SMMFORGE_H

/* NOLINTBEGIN(modernize-*): this header is C */
#include <stddef.h>
#include <stdint.h>

#define SMMFORGE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum smmforge_status {
  SMMFORGE_OK = 0,
  SMMFORGE_INVALID_ARGUMENT = 1,
  SMMFORGE_UNAVAILABLE = 2, /* no driver, no GPU or no NVRTC */
  SMMFORGE_COMPILE_FAILED = 3,
  SMMFORGE_DEVICE_ERROR = 4,
  SMMFORGE_OUT_OF_MEMORY = 5,
  SMMFORGE_INTERNAL_ERROR = 6,
  SMMFORGE_STOPPED = 7 /* by the caller's callback */
} smmforge_status;

typedef enum smmforge_backend {
  SMMFORGE_BACKEND_DEFAULT = 0, /* the variable SMMFORGE_BACKEND, else the CPU */
  SMMFORGE_BACKEND_CPU = 1,
  SMMFORGE_BACKEND_CUDA = 2
} smmforge_backend;

/* Complex elements are a real and an imaginary part, side by side. */
typedef enum smmforge_type {
  SMMFORGE_F64 = 0,
  SMMFORGE_F32 = 1,
  SMMFORGE_C64 = 2,
  SMMFORGE_C128 = 3
} smmforge_type;

typedef enum smmforge_layout {
  SMMFORGE_B_NORMAL = 0,    /* a block of B is stored k x n */
  SMMFORGE_B_TRANSPOSED = 1 /* it is stored n x k, not conjugated */
} smmforge_layout;

/* Where the parameters of the kernel that served a call came from. */
typedef enum smmforge_source {
  SMMFORGE_SOURCE_EXACT = 0,
  SMMFORGE_SOURCE_NEIGHBOUR = 1,
  SMMFORGE_SOURCE_HEURISTIC = 2,
  SMMFORGE_SOURCE_GENERIC = 3
} smmforge_source;

SMMFORGE_API const char* smmforge_version(void);
SMMFORGE_API const char* smmforge_source_name(smmforge_source source);

/* The message of the calling thread's last failed call, valid until its next one. */
SMMFORGE_API const char* smmforge_last_error(void);

/* A context holds a back end and its kernels. One serves all threads, streams and GPUs. */
typedef struct smmforge_context smmforge_context;

typedef struct smmforge_options {
  size_t struct_size;
  int32_t backend; /* a smmforge_backend */
  int32_t threads; /* of the CPU back end; 0 for SMMFORGE_THREADS, else every usable core */
} smmforge_options;

/* `options` may be NULL. Reads the SMMFORGE_ variables, and opens no CUDA context. */
SMMFORGE_API smmforge_status smmforge_create(const smmforge_options* options,
                                             smmforge_context** context);

/* Gives background compiles up to five seconds to reach the disk cache. Queued work and captured
 * graphs stay valid. Accepts NULL. */
SMMFORGE_API void smmforge_destroy(smmforge_context* context);

/* C(m x n) += alpha * A(m x k) * B(k x n), on packed column-major blocks. */
typedef struct smmforge_product {
  size_t struct_size;
  int64_t m; /* each size is 0 to 32768 */
  int64_t n;
  int64_t k;
  int32_t type;       /* a smmforge_type */
  int32_t b_layout;   /* a smmforge_layout */
  int64_t index_base; /* the offset of a buffer's first element: 0 or 1 */
  const void* alpha;  /* one element in host memory, or NULL for 1 */
} smmforge_product;

/* Does the product for each of `count` entries. An entry of `stack` is the offsets of its blocks in
 * a, b and c, in elements. Entries may come in any order and share blocks; equal C blocks side by
 * side is fastest. C blocks are the same or disjoint, and overlap no block of A or B. `source` may
 * be NULL. */
SMMFORGE_API smmforge_status smmforge_multiply_stack(smmforge_context* context,
                                                     const smmforge_product* product,
                                                     const int32_t* stack, int64_t count,
                                                     const void* a, const void* b, void* c,
                                                     void* stream, smmforge_source* source);

/* Waits until the product's specialised kernels are ready on the stream's GPU. */
SMMFORGE_API smmforge_status smmforge_prepare_stack(smmforge_context* context,
                                                    const smmforge_product* product, void* stream,
                                                    smmforge_source* source);

/* Products of different sizes in one call. */
typedef struct smmforge_mixed {
  size_t struct_size;
  int32_t type;   /* a smmforge_type */
  int32_t stride; /* ints from one task to the next; 0 for 6 */
  /* A block of B is stored transposed if both its sizes are at most this. */
  int64_t transpose_limit;
  int64_t index_base;
  const void* alpha;           /* one element in host memory, or NULL for 1 */
  const int32_t* device_tasks; /* a copy of the tasks on the GPU, or NULL to have them uploaded */
} smmforge_mixed;

/* As smmforge_multiply_stack, but a task is m, n, k and then the three offsets. `tasks` is host
 * memory, and is free when the call returns. Tasks with a size of 0 are skipped. */
SMMFORGE_API smmforge_status smmforge_multiply_mixed(smmforge_context* context,
                                                     const smmforge_mixed* mixed,
                                                     const int32_t* tasks, int64_t count,
                                                     const void* a, const void* b, void* c,
                                                     void* stream, smmforge_source* source);

/* These multiply nothing. They refuse a stack that has a block outside buffers of the given
 * lengths, in elements, or C blocks that overlap without being the same. The first waits for the
 * stream. */
SMMFORGE_API smmforge_status smmforge_check_stack(smmforge_context* context,
                                                  const smmforge_product* product,
                                                  const int32_t* stack, int64_t count,
                                                  int64_t a_length, int64_t b_length,
                                                  int64_t c_length, void* stream);
SMMFORGE_API smmforge_status smmforge_check_mixed(smmforge_context* context,
                                                  const smmforge_mixed* mixed, const int32_t* tasks,
                                                  int64_t count, int64_t a_length, int64_t b_length,
                                                  int64_t c_length);

/* C(m x n) = A(m x k) * B(k x n) for each of `count` dense matrices. The strides count elements,
 * from one matrix to the next, from row to row and from column to column. They may be negative, and
 * for A and B also 0. */
typedef struct smmforge_batch {
  size_t struct_size;
  int64_t type; /* a smmforge_type */
  int64_t count;
  int64_t m; /* each size is 0 to 32768 */
  int64_t n;
  int64_t k;
  int64_t a_strides[3];
  int64_t b_strides[3];
  int64_t c_strides[3];
} smmforge_batch;

/* The memory from c's lowest element to its highest may not overlap that of a or b. */
SMMFORGE_API smmforge_status smmforge_multiply_batch(smmforge_context* context,
                                                     const smmforge_batch* batch, const void* a,
                                                     const void* b, void* c, void* stream,
                                                     smmforge_source* source);

/* Each of `count` disjoint m x n blocks, at 0-based `offsets`, becomes its n x m transpose, not
 * conjugated. */
SMMFORGE_API smmforge_status smmforge_transpose_blocks(smmforge_context* context, int32_t type,
                                                       int64_t m, int64_t n, const int32_t* offsets,
                                                       int64_t count, void* data, void* stream,
                                                       smmforge_source* source);

/* norms[i] is the sum of the squared magnitudes of lengths[i] elements from the 0-based offsets[i]
 * on, summed in double. No root is taken. */
SMMFORGE_API smmforge_status smmforge_block_norms(smmforge_context* context, int32_t type,
                                                  const int32_t* offsets, const int32_t* lengths,
                                                  int64_t count, const void* data, float* norms,
                                                  void* stream, smmforge_source* source);

/* The blocks of a matrix. These arrays are host memory, and are free when a call returns. */
typedef struct smmforge_block_index {
  size_t struct_size;
  int32_t type;       /* a smmforge_type */
  int32_t index_base; /* of rows, columns and offsets: 0 or 1 */
  int64_t rows;
  int64_t cols;
  int64_t count;
  const int32_t* row_sizes;
  const int32_t* col_sizes;
  /* The row, column and offset of each block. One with an offset below the base is absent. */
  const int32_t* blocks;
} smmforge_block_index;

/* Transposes every block that is present, where it lies. */
SMMFORGE_API smmforge_status smmforge_transpose_matrix(smmforge_context* context,
                                                       const smmforge_block_index* index,
                                                       void* data, void* stream);

/* As smmforge_block_norms, in the order of the index. An absent block gets 0. */
SMMFORGE_API smmforge_status smmforge_matrix_norms(smmforge_context* context,
                                                   const smmforge_block_index* index,
                                                   const void* data, float* norms, void* stream);

/* C = alpha * A * B + beta * C on whole block-sparse matrices; see docs/multiply.md. */
typedef struct smmforge_plan smmforge_plan;

/* Compressed rows of blocks, in host memory. Each block's values are packed and column-major. */
typedef struct smmforge_block_pattern {
  size_t struct_size;
  int64_t rows; /* of blocks */
  int64_t cols;
  const int32_t* row_sizes; /* each 0 to 32768 */
  const int32_t* col_sizes;
  const int32_t* row_starts; /* rows + 1 positions in the next two */
  const int32_t* columns;    /* in any order within a row */
  const int32_t* offsets;    /* in elements; NULL for blocks side by side in this order */
} smmforge_block_pattern;

typedef enum smmforge_route {
  SMMFORGE_ROUTE_BEST = 0,
  SMMFORGE_ROUTE_PATCHES = 1, /* the CPU back end, and a plan with no products, use stacks */
  SMMFORGE_ROUTE_STACKS = 2,
  SMMFORGE_ROUTE_DENSE = 3 /* not where a filter must skip products */
} smmforge_route;

typedef struct smmforge_plan_options {
  size_t struct_size;
  int32_t type;       /* a smmforge_type */
  int32_t route;      /* a smmforge_route */
  int64_t index_base; /* of row starts, columns and offsets: 0 or 1 */
  /* DBCSR's filter_eps, or 0. A run skips a product whose blocks' Frobenius norms multiply to less
   * than this over the number of blocks in that row of A. */
  double filter;
} smmforge_plan_options;

/* With `c` the plan keeps that pattern, and leaves out products that have no place in it. With NULL
 * it finds the pattern of A * B. `options` may be NULL. Waits for the stream and the kernels. */
SMMFORGE_API smmforge_status smmforge_plan_create(smmforge_context* context,
                                                  const smmforge_plan_options* options,
                                                  const smmforge_block_pattern* a,
                                                  const smmforge_block_pattern* b,
                                                  const smmforge_block_pattern* c, void* stream,
                                                  smmforge_plan** plan);

/* Waits for the plan's own runs, and so leaves other threads' captures whole. A graph that holds a
 * run stays valid. Accepts NULL. */
SMMFORGE_API void smmforge_plan_destroy(smmforge_plan* plan);

typedef struct smmforge_plan_info {
  size_t struct_size;
  int64_t c_blocks;
  int64_t a_length; /* the elements that each buffer of values needs */
  int64_t b_length;
  int64_t c_length;
  int64_t products; /* before any filter */
  double flops;
  int64_t plan_bytes;      /* what the plan holds in the back end's memory */
  int64_t workspace_bytes; /* what a run needs besides */
  int64_t route;           /* a smmforge_route */
} smmforge_plan_info;

SMMFORGE_API smmforge_status smmforge_plan_describe(const smmforge_plan* plan,
                                                    smmforge_plan_info* info);

/* Writes C's pattern, with rising columns, to host memory: rows + 1 starts, and c_blocks columns
 * and offsets. Any may be NULL. Waits for the stream. */
SMMFORGE_API smmforge_status smmforge_plan_result(smmforge_context* context,
                                                  const smmforge_plan* plan, int32_t* row_starts,
                                                  int32_t* columns, int32_t* offsets, void* stream);

/* Gives the same bits every run. Each scalar is one element in host memory, or NULL for an alpha of
 * 1 and a beta of 0. With a beta of 0, c is not read. `workspace` is workspace_bytes on a 16-byte
 * boundary, or NULL to borrow them from a pool. The context and the GPU must be the plan's. */
SMMFORGE_API smmforge_status smmforge_plan_run(smmforge_context* context, const smmforge_plan* plan,
                                               const void* alpha, const void* a, const void* b,
                                               const void* beta, void* c, void* workspace,
                                               void* stream, smmforge_source* source);

/* Block-sparse matrices that live in the back end's memory; see docs/matrices.md.
 *
 * A matrix never changes: an operation makes a new one, or on failure stores NULL and leaves its
 * operands whole. Operands have one type, context and GPU. Matrices work on a stream of the
 * library's own. A function that takes a `stream` waits for it, and is done with the caller's
 * arrays when it returns. A scalar argument is one element in host memory, or NULL for its default.
 */
typedef struct smmforge_matrix smmforge_matrix;

/* A matrix that is not general stores its blocks on and above the diagonal, the former whole. A
 * symmetric one equals its transpose, also if it is complex. A Hermitian one equals its adjoint. */
typedef enum smmforge_symmetry {
  SMMFORGE_GENERAL = 0,
  SMMFORGE_SYMMETRIC = 1,
  SMMFORGE_ANTISYMMETRIC = 2,
  SMMFORGE_HERMITIAN = 3
} smmforge_symmetry;

typedef enum smmforge_op {
  SMMFORGE_OP_NONE = 0,
  SMMFORGE_OP_TRANSPOSE = 1,
  SMMFORGE_OP_CONJUGATE = 2,
  SMMFORGE_OP_ADJOINT = 3
} smmforge_op;

/* They are the same on the CPU back end. */
typedef enum smmforge_memory { SMMFORGE_HOST = 0, SMMFORGE_DEVICE = 1 } smmforge_memory;

typedef struct smmforge_matrix_shape {
  size_t struct_size;
  int32_t type;     /* a smmforge_type */
  int32_t symmetry; /* a smmforge_symmetry */
  int64_t rows;     /* of blocks */
  int64_t cols;
  const int32_t* row_sizes; /* in host memory; each 0 to 32768 */
  const int32_t* col_sizes; /* NULL, with as many cols as rows or 0, for the row sizes */
} smmforge_matrix_shape;

/* Compressed rows of blocks. Each block's values are packed. */
typedef struct smmforge_block_csr {
  size_t struct_size;
  int32_t* row_starts;    /* rows + 1 positions in the next two */
  int32_t* columns;       /* in any order within a row */
  const int64_t* offsets; /* in elements; NULL for blocks side by side in this order */
  void* values;
  int32_t index_base;    /* of the first three: 0 or 1 */
  int32_t row_major;     /* not 0 if each block is */
  int32_t index_memory;  /* a smmforge_memory, of the first three */
  int32_t values_memory; /* a smmforge_memory */
} smmforge_block_csr;

/* Element (i, j) is data[i * row_stride + j * col_stride]. */
typedef struct smmforge_dense {
  size_t struct_size;
  void* data;
  int64_t row_stride; /* both 0 for packed columns */
  int64_t col_stride;
  int64_t memory; /* a smmforge_memory */
} smmforge_dense;

/* These two only read the arrays. The matrix is on the GPU of `stream`, and keeps the context
 * alive. Of a dense matrix, the blocks that are all zeros are absent. Values that contradict the
 * symmetry are refused. A dense array may have only zeros in all the blocks below its diagonal. */
SMMFORGE_API smmforge_status smmforge_matrix_from_blocks(smmforge_context* context,
                                                         const smmforge_matrix_shape* shape,
                                                         const smmforge_block_csr* blocks,
                                                         void* stream, smmforge_matrix** matrix);
SMMFORGE_API smmforge_status smmforge_matrix_from_dense(smmforge_context* context,
                                                        const smmforge_matrix_shape* shape,
                                                        const smmforge_dense* dense, void* stream,
                                                        smmforge_matrix** matrix);

/* Writes the row starts, the columns in rising order and the values; any of those may be NULL. The
 * offsets are read, and what lies between the blocks is left as it is. */
SMMFORGE_API smmforge_status smmforge_matrix_to_blocks(const smmforge_matrix* matrix,
                                                       const smmforge_block_csr* blocks,
                                                       void* stream);

/* Writes every element, mirrored ones too. */
SMMFORGE_API smmforge_status smmforge_matrix_to_dense(const smmforge_matrix* matrix,
                                                      const smmforge_dense* dense, void* stream);

/* Without the sizes or `block_size`, a file that smmforge wrote keeps its blocks, and any other is
 * cut into blocks of 16. */
typedef struct smmforge_read_options {
  size_t struct_size;
  int32_t sets_type; /* 0 for SMMFORGE_F64 or SMMFORGE_C128, as the file is real or complex */
  int32_t type;      /* else this smmforge_type */
  int64_t rows;      /* of blocks */
  int64_t cols;
  const int32_t* row_sizes; /* in host memory, or NULL */
  const int32_t* col_sizes; /* NULL for the row sizes */
  int64_t block_size;       /* of all blocks but the last, where no sizes are given */
} smmforge_read_options;

/* These two read and write Matrix Market files, with their symmetry. `options` may be NULL. If
 * writing fails, an older file of that name stays whole. */
SMMFORGE_API smmforge_status smmforge_matrix_read(smmforge_context* context, const char* file,
                                                  const smmforge_read_options* options,
                                                  void* stream, smmforge_matrix** matrix);
SMMFORGE_API smmforge_status smmforge_matrix_write(const smmforge_matrix* matrix, const char* file);

/* Spreads a matrix over the ranks of an MPI communicator; see docs/mpi.md. `communicator` is its
 * Fortran handle, which MPI_Comm_c2f gives. Each rank gives a matrix of the whole shape. If `whole`
 * is 0, each has some of the blocks, and no two have the same. Otherwise each has all of them. This
 * call is collective, and so is every call on the result but `describe`, `to_blocks` and `destroy`,
 * which see the rank's own blocks. A collective call that fails on one rank fails on all. */
SMMFORGE_API smmforge_status smmforge_matrix_distribute(const smmforge_matrix* matrix,
                                                        int32_t communicator, int32_t whole,
                                                        smmforge_matrix** result);

/* The way back. `owners` names a rank for each block row, and is the same on all ranks. Each rank
 * gets a matrix with the stored blocks of its rows. With NULL, each gets the whole matrix. */
SMMFORGE_API smmforge_status smmforge_matrix_collect(const smmforge_matrix* matrix,
                                                     const int32_t* owners,
                                                     smmforge_matrix** result);

/* Accepts NULL. */
SMMFORGE_API void smmforge_matrix_destroy(smmforge_matrix* matrix);

typedef struct smmforge_matrix_info {
  size_t struct_size;
  int64_t height; /* in elements */
  int64_t width;
  int64_t blocks; /* that are stored */
  int64_t length; /* their elements */
  int64_t ranks;  /* over which it is spread, or 0 */
} smmforge_matrix_info;

/* Either may be NULL. The sizes in `shape` last as long as the matrix. */
SMMFORGE_API smmforge_status smmforge_matrix_describe(const smmforge_matrix* matrix,
                                                      smmforge_matrix_shape* shape,
                                                      smmforge_matrix_info* info);

typedef struct smmforge_multiply_options {
  size_t struct_size;
  const void* alpha; /* default 1. With 0, the values of a and b are not read */
  const void* beta;  /* default 0. With 0, those of c are not read */
  int32_t op_a;      /* a smmforge_op */
  int32_t op_b;
  int32_t symmetry;     /* that the caller promises for the result, whatever that of c is */
  int32_t keep_pattern; /* not 0 for a result with just the blocks of c */
  double filter;        /* DBCSR's filter_eps, or 0 */
  int32_t loose;        /* not 0 to allow products that the filter would skip */
  int32_t in_floats;    /* not 0 to filter in squared floats, which underflow, as DBCSR does */
  int32_t keep_small;   /* not 0 to keep the blocks that end up under the filter */
  int32_t route;        /* a smmforge_route */
  /* Where op(a) is a part of a larger matrix: the blocks in each of its rows there. Host memory. */
  const int32_t* row_counts;
} smmforge_multiply_options;

typedef struct smmforge_multiply_report {
  size_t struct_size;
  double flops;    /* of the products that survive the filter */
  int32_t route;   /* a smmforge_route */
  int32_t planned; /* 0 if the plan of an earlier product served */
  int64_t parts;   /* more than 1 if the workspace did not fit */
} smmforge_multiply_report;

/* alpha * op(a) * op(b) + beta * c, by DBCSR's rules. `c` may be a or b. It, `options` and `report`
 * may be NULL. */
SMMFORGE_API smmforge_status smmforge_matrix_multiply(const smmforge_matrix* a,
                                                      const smmforge_matrix* b,
                                                      const smmforge_matrix* c,
                                                      const smmforge_multiply_options* options,
                                                      smmforge_matrix** result,
                                                      smmforge_multiply_report* report);

typedef struct smmforge_sum_options {
  size_t struct_size;
  const void* factors;   /* an element for each term; default 1 */
  const int32_t* ops;    /* a smmforge_op for each term, or NULL */
  const void* shift;     /* times the identity; default 0 */
  double filter;         /* blocks with a smaller Frobenius norm are dropped */
  int32_t sets_symmetry; /* 0 for the symmetry that all the terms keep */
  int32_t symmetry;      /* else the result has this, and the sum's blocks in its triangle */
} smmforge_sum_options;

/* A linear combination, in one pass. One term makes a multiple, a shift, a transpose, a filtered
 * matrix, or the general form of a symmetric one. `options` may be NULL. */
SMMFORGE_API smmforge_status smmforge_matrix_sum(int64_t count, const smmforge_matrix* const* terms,
                                                 const smmforge_sum_options* options,
                                                 smmforge_matrix** result);

/* The same matrix, stored with another smmforge_symmetry. It is refused unless it has that one. */
SMMFORGE_API smmforge_status smmforge_matrix_with_symmetry(const smmforge_matrix* matrix,
                                                           int32_t symmetry,
                                                           smmforge_matrix** result);

/* The matrix in another smmforge_type. A real type takes the real part. A real symmetric matrix
 * becomes Hermitian in a complex type. Products, sums, dots and solvers convert by themselves where
 * a real operand meets a complex one of the same precision, and their scalars are then complex. */
SMMFORGE_API smmforge_status smmforge_matrix_convert(const smmforge_matrix* matrix, int32_t type,
                                                     smmforge_matrix** result);

/* The elementwise product, without the blocks that are all zeros. */
SMMFORGE_API smmforge_status smmforge_matrix_multiply_elements(const smmforge_matrix* x,
                                                               const smmforge_matrix* y,
                                                               smmforge_matrix** result);

/* diag(left) * matrix * diag(right). Each vector has the matrix's type and is in host memory, or is
 * NULL for ones. The result keeps the symmetry if the two vectors mirror each other. */
SMMFORGE_API smmforge_status smmforge_matrix_scale(const smmforge_matrix* matrix, const void* left,
                                                   const void* right, smmforge_matrix** result);

/* These two write to host memory. A block's row and column count from 0, and it is packed and
 * column-major. It may be a mirror image. One that is absent is zeros, and `present`, which may be
 * NULL, is then 0. The diagonal needs a matrix whose rows and columns are cut alike. */
SMMFORGE_API smmforge_status smmforge_matrix_block(const smmforge_matrix* matrix, int64_t row,
                                                   int64_t col, void* values, int32_t* present);
SMMFORGE_API smmforge_status smmforge_matrix_diagonal(const smmforge_matrix* matrix, void* values);

/* y = alpha * op(a) * x + beta * y, for `columns` dense columns. The defaults are 1 and 0. With a
 * beta of 0, y is not read. */
SMMFORGE_API smmforge_status smmforge_matrix_apply(const smmforge_matrix* a, int32_t op,
                                                   int64_t columns, const void* alpha,
                                                   const smmforge_dense* x, const void* beta,
                                                   const smmforge_dense* y, void* stream);

/* Each result is a real and an imaginary part. The second is the sum of conj(x) * y. */
SMMFORGE_API smmforge_status smmforge_matrix_trace(const smmforge_matrix* matrix, double result[2]);
SMMFORGE_API smmforge_status smmforge_matrix_dot(const smmforge_matrix* x, const smmforge_matrix* y,
                                                 double result[2]);

typedef enum smmforge_norm {
  SMMFORGE_NORM_FROBENIUS = 0,
  SMMFORGE_NORM_LARGEST_ELEMENT = 1,
  SMMFORGE_NORM_LARGEST_ROW_SUM = 2
} smmforge_norm;

SMMFORGE_API smmforge_status smmforge_matrix_norm(const smmforge_matrix* matrix, int32_t kind,
                                                  double* result);

/* The lower and the upper end of the spectrum. With 0 steps they are Gershgorin's bounds. Otherwise
 * they are Lanczos's estimates after at most that many steps, and a matrix that does not equal its
 * adjoint is refused. `converged`, which may be NULL, says whether both residuals came under
 * `tolerance`. */
SMMFORGE_API smmforge_status smmforge_matrix_bounds(const smmforge_matrix* matrix, int64_t steps,
                                                    double tolerance, double bounds[2],
                                                    int32_t* converged);

typedef struct smmforge_solver_report {
  size_t struct_size;
  const char* method; /* "sign", "inverse", "root", "trs4", "tc2", "expansion" or "diagonalise" */
  int64_t iterations;
  double error; /* of the result; in a callback, the residual of that iteration */
  double flops;
  double chemical_potential; /* of a finished density matrix */
  double condition;          /* an estimate for s, or for the matrix of a sign, once finished */
  double entropy;            /* the weighted sum of -f ln f - (1 - f) ln(1 - f) over all states */
  double occupied;           /* the weighted sum of their occupations f */
  int64_t dropped;           /* the functions that the threshold took out of the basis */
} smmforge_solver_report;

typedef struct smmforge_solver_options {
  size_t struct_size;
  double filter; /* the coarsest of any product, which sets the accuracy; 0 for none */
  int32_t loose; /* as in smmforge_multiply_options */
  int32_t order; /* 2 or 3; 0 for a sign of order 2 and a root of order 3 */
  /* Called after each iteration. Anything but 0 ends the solver with SMMFORGE_STOPPED. */
  int (*on_iteration)(const smmforge_solver_report* report, void* user);
  void* user;
  double threshold; /* the eigenvectors of s with smaller eigenvalues are dropped from the basis */
} smmforge_solver_options;

typedef enum smmforge_method {
  SMMFORGE_METHOD_TRS4 = 0,
  SMMFORGE_METHOD_TC2 = 1,
  SMMFORGE_METHOD_SIGN = 2,
  SMMFORGE_METHOD_EXPANSION = 3, /* of the Fermi operator, at a temperature */
  SMMFORGE_METHOD_DIAGONALISE = 4
} smmforge_method;

/* Functions of a square matrix; see docs/solvers.md. `s` is positive definite and equals its
 * adjoint. A matrix that does not suit, or is too ill-conditioned for its type, is an invalid
 * argument. `options` and `report` may be NULL, and so may one of the two roots. */
SMMFORGE_API smmforge_status smmforge_matrix_sign(const smmforge_matrix* a,
                                                  const smmforge_solver_options* options,
                                                  smmforge_matrix** result,
                                                  smmforge_solver_report* report);
SMMFORGE_API smmforge_status smmforge_matrix_inverse(const smmforge_matrix* s,
                                                     const smmforge_solver_options* options,
                                                     smmforge_matrix** result,
                                                     smmforge_solver_report* report);
SMMFORGE_API smmforge_status smmforge_matrix_sqrt(const smmforge_matrix* s,
                                                  const smmforge_solver_options* options,
                                                  smmforge_matrix** root,
                                                  smmforge_matrix** inverse_root,
                                                  smmforge_solver_report* report);

/* The P that projects on the `occupied` lowest solutions of h c = e s c, so that trace(P s) is
 * `occupied`. `s` may be NULL for the identity. `method` is a smmforge_method. */
SMMFORGE_API smmforge_status smmforge_matrix_density(const smmforge_matrix* h,
                                                     const smmforge_matrix* s, int64_t occupied,
                                                     int32_t method,
                                                     const smmforge_solver_options* options,
                                                     smmforge_matrix** result,
                                                     smmforge_solver_report* report);

/* One or more Hamiltonians, such as spins or k-points, whose states share a chemical potential. */
typedef struct smmforge_density_problem {
  size_t struct_size;
  int64_t count; /* of Hamiltonians, and of the entries in each of the next four */
  const smmforge_matrix* const* h;
  /* Either list, and any entry, may be NULL. With neither of the two, a basis is orthonormal. With
   * both, the inverse root is refined, and so may be that of a similar s. */
  const smmforge_matrix* const* s;
  const smmforge_matrix* const* inverse_sqrt; /* s^-1/2, from smmforge_matrix_sqrt */
  const double* weights;                      /* above 0; NULL for ones */
  double occupied;                            /* the sum of weight * trace(P s) */
  double temperature;                         /* kT, in the units of h */
  double chemical_potential;
  int64_t sets_chemical_potential; /* not 0 to fill up to that, whatever `occupied` is */
  int32_t sets_method;             /* 0 for the method that should be fastest */
  int32_t method;                  /* else this smmforge_method */
} smmforge_density_problem;

/* For each h, the sum of f c c* over the solutions of h c = e s c, with Fermi and Dirac's
 * occupations f. `results` has room for `count` handles. So has `energy_weighted`, which gets the
 * sums of f e c c*, or it is NULL. */
SMMFORGE_API smmforge_status smmforge_matrix_densities(const smmforge_density_problem* problem,
                                                       const smmforge_solver_options* options,
                                                       smmforge_matrix** results,
                                                       smmforge_matrix** energy_weighted,
                                                       smmforge_solver_report* report);

/* Fields in x3d2's layouts; see docs/pencils.md. An array that a call writes may overlap no other.
 */
typedef enum smmforge_pencil_layout {
  SMMFORGE_PENCIL_X = 1,
  SMMFORGE_PENCIL_Y = 2,
  SMMFORGE_PENCIL_Z = 3,
  SMMFORGE_PENCIL_C = 4
} smmforge_pencil_layout;

/* Which of x3d2's back ends the groups are numbered as. Either works on either of ours. */
typedef enum smmforge_pencil_order {
  SMMFORGE_ORDER_GPU = 0,
  SMMFORGE_ORDER_CPU = 1
} smmforge_pencil_order;

typedef struct smmforge_pencils {
  size_t struct_size;
  int32_t type;      /* SMMFORGE_F64 or SMMFORGE_F32 */
  int32_t order;     /* a smmforge_pencil_order */
  int64_t width;     /* x3d2's SZ: 8 to 128 */
  int64_t extent[3]; /* the valid points in x, y and z */
  int64_t padded[3]; /* multiples of the width in x and y; 0 for the least that holds the extent */
} smmforge_pencils;

/* The elements of a field, in any layout. */
SMMFORGE_API smmforge_status smmforge_pencil_size(const smmforge_pencils* pencils, int64_t* size);

SMMFORGE_API smmforge_status smmforge_pencil_reorder(smmforge_context* context,
                                                     const smmforge_pencils* pencils, int32_t from,
                                                     int32_t to, const void* in, void* out,
                                                     void* stream, smmforge_source* source);

/* Reads the field once, and writes both its Y and its Z layout. */
SMMFORGE_API smmforge_status smmforge_pencil_split(smmforge_context* context,
                                                   const smmforge_pencils* pencils, int32_t from,
                                                   const void* in, void* y, void* z, void* stream,
                                                   smmforge_source* source);

/* x = x + y + z, each in the layout of its name. One of y and z may be NULL. */
SMMFORGE_API smmforge_status smmforge_pencil_sum(smmforge_context* context,
                                                 const smmforge_pencils* pencils, void* x,
                                                 const void* y, const void* z, void* stream,
                                                 smmforge_source* source);

/* y = alpha * x + beta * y, for two fields of one layout. */
SMMFORGE_API smmforge_status smmforge_pencil_axpby(smmforge_context* context,
                                                   const smmforge_pencils* pencils, double alpha,
                                                   const void* x, double beta, void* y,
                                                   void* stream, smmforge_source* source);

/* The sum of x * y over the valid points, in double, with the same bits every run. On the CUDA back
 * end `result` is device or pinned memory. */
SMMFORGE_API smmforge_status smmforge_pencil_dot(smmforge_context* context,
                                                 const smmforge_pencils* pencils, int32_t layout,
                                                 const void* x, const void* y, double* result,
                                                 void* stream, smmforge_source* source);

/* Copies the first and the last `depth` valid positions of every line of an X, Y or Z field. */
SMMFORGE_API smmforge_status smmforge_pencil_halo(smmforge_context* context,
                                                  const smmforge_pencils* pencils, int32_t layout,
                                                  int64_t depth, const void* in, void* start,
                                                  void* end, void* stream, smmforge_source* source);

/* Sparse matrices in PSBLAS's hacked-ELLPACK format; see docs/hll.md. */
typedef struct smmforge_hll smmforge_hll;

typedef enum smmforge_duplicates {
  SMMFORGE_DUPLICATES_ADD = 0,       /* in the order of the input */
  SMMFORGE_DUPLICATES_OVERWRITE = 1, /* the last one counts */
  SMMFORGE_DUPLICATES_ERROR = 2
} smmforge_duplicates;

/* Entries in any order. */
typedef struct smmforge_coo {
  size_t struct_size;
  int32_t type;       /* a smmforge_type */
  int32_t index_base; /* 0 or 1 */
  int64_t rows;
  int64_t cols;
  int64_t count;
  const int32_t* row_indices;
  const int32_t* col_indices;
  const void* values;
  int32_t on_host;    /* not 0 if the three arrays are host memory, also on the CUDA back end */
  int32_t duplicates; /* a smmforge_duplicates */
  int64_t hack_size;  /* 1 to 65536; 0 for 32 */
} smmforge_coo;

/* Waits for the stream, and is finished when it returns. The input is not changed. */
SMMFORGE_API smmforge_status smmforge_hll_create(smmforge_context* context, const smmforge_coo* coo,
                                                 void* stream, smmforge_hll** hll);

/* Waits as smmforge_plan_destroy does. Accepts NULL. */
SMMFORGE_API void smmforge_hll_destroy(smmforge_hll* hll);

/* New values for the entries that the matrix was made from, in the same order. */
SMMFORGE_API smmforge_status smmforge_hll_refresh(smmforge_context* context, smmforge_hll* hll,
                                                  const void* values, int32_t on_host,
                                                  void* stream);

/* y = alpha * A * x + beta * y. Each scalar is one element in host memory, or NULL for an alpha of
 * 1 and a beta of 0. With a beta of 0, y is not read. */
SMMFORGE_API smmforge_status smmforge_hll_multiply(smmforge_context* context,
                                                   const smmforge_hll* hll, const void* alpha,
                                                   const void* x, const void* beta, void* y,
                                                   void* stream, smmforge_source* source);

/* The strides count elements, from row to row and from column to column. */
typedef struct smmforge_columns {
  size_t struct_size;
  int64_t count;
  int64_t x_strides[2];
  int64_t y_strides[2];
} smmforge_columns;

/* As smmforge_hll_multiply for several columns, in one pass over the matrix. */
SMMFORGE_API smmforge_status smmforge_hll_multiply_columns(smmforge_context* context,
                                                           const smmforge_hll* hll,
                                                           const smmforge_columns* columns,
                                                           const void* alpha, const void* x,
                                                           const void* beta, void* y, void* stream,
                                                           smmforge_source* source);

/* The entries without duplicates, the hacks, and the slots with padding. Any may be NULL. */
SMMFORGE_API smmforge_status smmforge_hll_sizes(const smmforge_hll* hll, int64_t* entries,
                                                int64_t* hacks, int64_t* slots);

/* Host memory, with PSBLAS's name and the length of each. Any may be NULL. */
typedef struct smmforge_hll_arrays {
  size_t struct_size;
  int32_t* row_lengths;  /* irn: rows */
  int32_t* row_starts;   /* idisp: rows + 1 */
  int32_t* hack_offsets; /* hkoffs: hacks + 1 */
  int32_t* diagonals;    /* idiag: rows */
  int32_t* columns;      /* ja: slots; always 1-based */
  void* values;          /* val: slots */
} smmforge_hll_arrays;

/* Waits for the stream. */
SMMFORGE_API smmforge_status smmforge_hll_read(smmforge_context* context, const smmforge_hll* hll,
                                               const smmforge_hll_arrays* arrays, void* stream);

/* A CUDA kernel of your own, which is compiled, cached and tuned as smmforge's are. See
 * docs/kernels.md. Making, listing and compiling one need no GPU. */
typedef struct smmforge_kernel smmforge_kernel;

/* Each size and tunable is a macro in the source. The callbacks get the values of the sizes and
 * then those of the tunables, where a word counts as its position. They may run on any thread that
 * uses the kernel, must always give the same answer, and return a negative number to fail. */
typedef struct smmforge_kernel_description {
  size_t struct_size;
  const char* source;         /* the text, or NULL to read the file */
  const char* file;           /* for messages and for the headers beside it; may be NULL */
  const char* name;           /* of the __global__ function, such as "blur" or "blur<float>" */
  const char* sizes;          /* such as "WIDTH HEIGHT"; may be NULL */
  const char* tunables;       /* such as "THREADS=128,64 TILE=1,2,4", defaults first; may be NULL */
  const char* const* options; /* for NVRTC, such as "-Iinclude", ending in NULL; may be NULL */
  /* Returns 1 if the configuration is legal, and 0 if not. With NULL, all are legal. */
  int (*legal)(const int32_t* values, void* user);
  /* Sets the grid's three sides, the thread block's three, and the bytes of dynamic shared memory,
   * and returns 0. The sides are 1 beforehand, and the bytes 0. */
  int (*launch)(const int32_t* values, int64_t* geometry, void* user);
  void* user;
  const char* records; /* the text of a parameter file, used after SMMFORGE_PARAMS; may be NULL */
  double tolerance;    /* of the tuner's check, or 0 to go by the type of each output */
  uint64_t scratch;    /* bit i is set if the tuner is not to check argument i */
} smmforge_kernel_description;

/* Reads the source and its headers, and compiles nothing yet. Make a kernel once and keep it. */
SMMFORGE_API smmforge_status smmforge_kernel_create(const smmforge_kernel_description* description,
                                                    smmforge_kernel** kernel);

/* Queued launches and captured graphs stay valid. Accepts NULL. */
SMMFORGE_API void smmforge_kernel_destroy(smmforge_kernel* kernel);

typedef enum smmforge_passing {
  SMMFORGE_VALUE = 0,
  SMMFORGE_ARRAY = 1,
  SMMFORGE_CONST_ARRAY = 2
} smmforge_passing;

typedef enum smmforge_number {
  SMMFORGE_OPAQUE = 0, /* a struct, or void */
  SMMFORGE_SIGNED = 1,
  SMMFORGE_UNSIGNED = 2,
  SMMFORGE_FLOAT = 3,
  SMMFORGE_BFLOAT = 4,
  SMMFORGE_COMPLEX = 5,
  SMMFORGE_BOOL = 6
} smmforge_number;

typedef struct smmforge_argument {
  size_t struct_size;
  int32_t passing;       /* a smmforge_passing */
  int32_t number;        /* a smmforge_number */
  int64_t element_bytes; /* of the value, or of one element; 0 for an array of any type */
  const void* data;      /* a value in host memory, or an array on the GPU */
  int64_t bytes;         /* of an array, for a capture; 0 for the rest of its allocation */
} smmforge_argument;

/* Refuses arguments that do not match the kernel's signature. The first launch with these `sizes`
 * picks a configuration and waits for its compile. It needs the CUDA back end. */
SMMFORGE_API smmforge_status smmforge_kernel_launch(
    smmforge_context* context, const smmforge_kernel* kernel, const int32_t* sizes,
    const smmforge_argument* arguments, int64_t count, void* stream, smmforge_source* source);

/* Counts the legal configurations, and writes the tunables of the first `capacity` to `values`. */
SMMFORGE_API smmforge_status smmforge_kernel_configurations(const smmforge_kernel* kernel,
                                                            const int32_t* sizes, int32_t* values,
                                                            int64_t capacity, int64_t* count);

/* Compiles the default configuration, as changed by `settings` such as "TILE=2,THREADS=64", for an
 * architecture such as 90. It sets `bytes` to the cubin's size, and copies the cubin unless `cubin`
 * is NULL. */
SMMFORGE_API smmforge_status smmforge_kernel_compile(const smmforge_kernel* kernel,
                                                     const int32_t* sizes, const char* settings,
                                                     int32_t arch, void* cubin, int64_t capacity,
                                                     int64_t* bytes);

/* Products of Gaussians on periodic grids; see docs/gaussians.md. All numbers count from 0. */
typedef struct smmforge_gaussians smmforge_gaussians;

/* A box of a periodic grid. The point with index k lies at the sum of k[c] * steps[c]. */
typedef struct smmforge_grid_level {
  int32_t period[3];
  int32_t sides[3];  /* of the box; 0 for the period */
  int32_t shift[3];  /* the index of the box's first point */
  int32_t border[3]; /* the planes that a task's mask leaves out at each end */
  double steps[3][3];
} smmforge_grid_level;

/* Functions that are made from the same primitives. The sets of one kind of atom follow each other,
 * and the kinds are in order. */
typedef struct smmforge_gaussian_set {
  int32_t kind;
  int32_t l; /* the greatest angular momentum, up to 5 */
  int32_t primitives;
  int32_t functions;
  const double* exponents;
  const double* weights; /* [primitive][function][monomial of degree 0 to l] */
} smmforge_gaussian_set;

/* The product of two primitives. */
typedef struct smmforge_gaussian_task {
  int32_t level;
  int32_t mask; /* bits 2c and 2c + 1 leave out the lower and the upper border of axis c */
  int32_t atom[2];
  int32_t set[2]; /* among the sets of the atom's kind */
  int32_t primitive[2];
  int64_t block; /* the offset of the atoms' block */
  double radius;
  double apart[3]; /* from the first atom to the second, or to an image of it */
} smmforge_gaussian_task;

/* The arrays are in host memory. */
typedef struct smmforge_gaussian_input {
  size_t struct_size;
  int64_t level_count;
  const smmforge_grid_level* levels;
  int64_t set_count;
  const smmforge_gaussian_set* sets;
  int64_t atom_count;
  const double* positions; /* [atom][3] */
  const int32_t* kinds;
  int64_t task_count;
  const smmforge_gaussian_task* tasks;
  int64_t length;  /* of an array of blocks */
  int64_t stepped; /* not 0 for CP2K's stepped ball, which needs an orthorhombic cell */
} smmforge_gaussian_input;

/* Copies the input, and lists where each task goes. Waits for the stream. */
SMMFORGE_API smmforge_status smmforge_gaussians_create(smmforge_context* context,
                                                       const smmforge_gaussian_input* input,
                                                       void* stream,
                                                       smmforge_gaussians** gaussians);

/* Waits as smmforge_plan_destroy does. Accepts NULL. */
SMMFORGE_API void smmforge_gaussians_destroy(smmforge_gaussians* gaussians);

/* The points of all levels, and the bytes that the list holds. Either may be NULL. */
SMMFORGE_API smmforge_status smmforge_gaussians_sizes(const smmforge_gaussians* gaussians,
                                                      int64_t* points, int64_t* bytes);

/* Overwrites `grids`, which holds the levels one after another, with the density of the blocks. If
 * `tau` is not 0, it is their kinetic energy density. */
SMMFORGE_API smmforge_status smmforge_gaussians_collocate(smmforge_context* context,
                                                          const smmforge_gaussians* gaussians,
                                                          int32_t tau, const double* density,
                                                          double* grids, void* stream,
                                                          smmforge_source* source);

/* Overwrites `blocks` with the sums of each pair of functions times `grids`. `forces` has 3 numbers
 * for each atom and needs `density`. `virial` has 9 and needs `forces`. Those three may be NULL. */
SMMFORGE_API smmforge_status smmforge_gaussians_integrate(smmforge_context* context,
                                                          const smmforge_gaussians* gaussians,
                                                          int32_t tau, const double* grids,
                                                          double* blocks, const double* density,
                                                          double* forces, double* virial,
                                                          void* stream, smmforge_source* source);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
