// Matrix products without a model: C [M, N] = A [M, K] x B [K, N], with B prepared once and any M in each run.
//
//   B                    A         C
//   float32              float32   float32   A device without float32 arithmetic, such as an NPU, uses float16.
//   float16              float16   float32
//   int8                 int8      int32     Exact, as long as the sums fit.
//   int4, with scales    float32   float32
//
// One thread uses a triga_matmul at a time.
#ifndef TRIGA_MATMUL_H
#define TRIGA_MATMUL_H

#include "triga/buffer.h"
#include "triga/options.h"

typedef struct triga_matmul triga_matmul;

/// How A and C lie in memory.
typedef int32_t triga_matmul_layout;
enum {
  /// [M, K] and [M, N].
  TRIGA_MATMUL_ROWS = 0,
  /// As the first device wants them, so that it rearranges nothing: [slabs, M, width], with element (m, j) at
  /// [j / width][m][j % width]. Columns past K must be zeros in A, and those past N are zeros in C. A device that works
  /// on rows has one slab. triga_matmul_describe gives the shapes.
  TRIGA_MATMUL_NATIVE = 1,
};

/// Takes the devices, threads and drivers' options from `options`, which may be NULL. As in a session, the first device
/// that can do a product does it, and the next takes over if that fails.
TRIGA_API triga_status triga_matmul_create(const triga_options* options, triga_matmul_layout layout,
                                           triga_matmul** matmul);
TRIGA_API void triga_matmul_destroy(triga_matmul* matmul);

/// Prepares a copy of `b` in the device's own layout. It replaces any earlier B, of whatever type and shape; after a
/// failure that one remains.
TRIGA_API triga_status triga_matmul_set_b(triga_matmul* matmul, const triga_tensor* b);

/// The same for 4-bit weights. `b` is int8 [K, N] with values from -8 to 7, and `scales` is float32
/// [ceil(K / block), N]. They stand for B[k][n] = b[k][n] * scales[k / block][n]. `block` is a power of two from 16
/// to 256. If the first device has no 4-bit kernel, B is kept as floats.
TRIGA_API triga_status triga_matmul_set_b_int4(triga_matmul* matmul, const triga_tensor* b, const triga_tensor* scales,
                                               int64_t block);

/// The type, shape and size that A and C have for the present B and `rows` as M. Sets `data` to NULL.
TRIGA_API triga_status triga_matmul_describe(const triga_matmul* matmul, int64_t rows, triga_tensor* a,
                                             triga_tensor* c);

/// Optional: `size` bytes that the first device reaches without a copy, even from another process. Runs make use of
/// that for an A or C that lies in them. Their contents are undefined.
TRIGA_API triga_status triga_matmul_allocate(triga_matmul* matmul, size_t size, triga_buffer** buffer);
/// Optional: has runs treat another buffer likewise, such as an imported dma-buf, for as long as it exists.
TRIGA_API triga_status triga_matmul_add_buffer(triga_matmul* matmul, const triga_buffer* buffer);

/// Reads `a` and writes to `c->data`, which is aligned for its type and does not overlap `a`. Once it has seen an M,
/// a run allocates nothing.
TRIGA_API triga_status triga_matmul_run(triga_matmul* matmul, const triga_tensor* a, const triga_tensor* c);

/// The device that has the product at this moment. The name is valid until the next call with `matmul`.
TRIGA_API triga_status triga_matmul_device(triga_matmul* matmul, const char** name);

#endif
