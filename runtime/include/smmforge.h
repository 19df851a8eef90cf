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

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
