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
  SMMFORGE_INTERNAL_ERROR = 6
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

/* Waits for the device. Accepts NULL. */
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

/* Waits for the stream to learn the sizes, and then queues the rest. The input is not changed. */
SMMFORGE_API smmforge_status smmforge_hll_create(smmforge_context* context, const smmforge_coo* coo,
                                                 void* stream, smmforge_hll** hll);

/* Waits for the device. Accepts NULL. */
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

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
