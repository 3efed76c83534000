// How kernels reach memory. The host defines the IR's enums, such as kDTypeFloat32 and kBinaryAdd, and
//   HALF    whether tensors are stored as float16; arithmetic is float32 either way,
//   IMAGES  whether packed weights are read through the texture unit,
//   GPU     whether the items of a work group may share one sum,
//   WIDTH   the lanes of a Vector.

#include "arguments.h"

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#define INLINE static inline __attribute__((always_inline))

typedef JOIN(float, WIDTH) Vector;

/// `x` with its finite lanes brought within the range of float16, so that a mask of -1e9 does not become infinite.
INLINE Vector Saturated(Vector x) { return select(x, copysign((Vector)65504.0f, x), (fabs(x) > 65504.0f) & !isinf(x)); }

// Load and Store need an address that is a multiple of four elements.
#if HALF
typedef half Real;
INLINE float LoadOne(global const Real* p) { return vload_half(0, p); }
INLINE void StoreOne(global Real* p, float x) { vstore_half(Saturated((Vector)x).x, 0, p); }
INLINE float4 LoadFour(global const Real* p) { return vloada_half4(0, p); }
#if WIDTH == 4
INLINE Vector Load(global const Real* p) { return LoadFour(p); }
INLINE void Store(global Real* p, Vector x) { vstorea_half4(Saturated(x), 0, p); }
#else
INLINE Vector Load(global const Real* p) { return JOIN(vload_half, WIDTH)(0, p); }
INLINE void Store(global Real* p, Vector x) { JOIN(vstore_half, WIDTH)(Saturated(x), 0, p); }
#endif
#else
typedef float Real;
typedef Vector StoredVector __attribute__((aligned(16)));
INLINE float LoadOne(global const Real* p) { return *p; }
INLINE void StoreOne(global Real* p, float x) { *p = x; }
INLINE float4 LoadFour(global const Real* p) { return *(global const float4*)p; }
INLINE Vector Load(global const Real* p) { return *(global const StoredVector*)p; }
INLINE void Store(global Real* p, Vector x) { *(global StoredVector*)p = x; }
#endif

typedef union {
  Vector all;
  float each[WIDTH];
} Lanes;

/// The first `count` elements at `p`, followed by the lanes of `fill`. `aligned` says whether `p` suits Load.
INLINE Vector LoadSome(global const Real* p, int count, bool aligned, Vector fill) {
  if (aligned && count >= WIDTH) return Load(p);
#if WIDTH == 4
  return (Vector)(count > 0 ? LoadOne(p) : fill.x, count > 1 ? LoadOne(p + 1) : fill.y,
                  count > 2 ? LoadOne(p + 2) : fill.z, count > 3 ? LoadOne(p + 3) : fill.w);
#else
  Lanes lanes = {fill};
  for (int i = 0; i < min(count, WIDTH); ++i) lanes.each[i] = LoadOne(p + i);
  return lanes.all;
#endif
}

INLINE void StoreSome(global Real* p, int count, bool aligned, Vector x) {
  if (aligned && count >= WIDTH) {
    Store(p, x);
    return;
  }
#if WIDTH == 4
  if (count > 0) StoreOne(p, x.x);
  if (count > 1) StoreOne(p + 1, x.y);
  if (count > 2) StoreOne(p + 2, x.z);
  if (count > 3) StoreOne(p + 3, x.w);
#else
  const Lanes lanes = {x};
  for (int i = 0; i < min(count, WIDTH); ++i) StoreOne(p + i, lanes.each[i]);
#endif
}

#if IMAGES
#define Weights read_only image1d_buffer_t
#define LoadWeights(weights, index) read_imagef(weights, (index) >> 2)
#else
#define Weights global const Real*
#define LoadWeights(weights, index) Load((weights) + (index))
#endif

// Unlike fmax, fmin and clamp, these pass NaN on.
INLINE Vector Larger(Vector a, Vector b) { return select(b, a, (a > b) | (a != a)); }
INLINE Vector Smaller(Vector a, Vector b) { return select(b, a, (a < b) | (a != a)); }
INLINE Vector Clamped(Vector x, float low, float high) {
  x = select(x, (Vector)low, x < low);
  return select(x, (Vector)high, x > high);
}

/// Where member `index` of a batch starts.
INLINE int MatrixOffset(const struct Batch* batch, const struct Matrices* matrices, int index) {
  int offset = matrices->offset;
  UNROLLED (axis, kMostBatchAxes) {
    if (axis >= batch->rank) continue;
    offset += index % batch->lengths[axis] * matrices->batch_strides[axis];
    index /= batch->lengths[axis];
  }
  return offset;
}
