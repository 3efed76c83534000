// Walks the rows of a tensor [outer, length, inner] in vectors of four.
//
// If inner is 1, a vector holds four elements of one row; otherwise it holds one element of four rows. The grid is
// (vectors across inner, items that share the rows, outer).

#include "common.cl"

/// One item's part of the rows.
struct Walk {
  bool along;  // Whether vectors run along the row.
  bool aligned;
  int inner;  // The place of the first lane on that axis.
  int start;
  int step;
  int vectors;
  int lanes;  // Those left from the first vector's start.
};

INLINE struct Walk WalkOf(const struct Rows* rows) {
  struct Walk walk;
  walk.along = rows->inner == 1;
  walk.inner = get_global_id(0) * 4;
  walk.start = get_global_id(2) * rows->length * rows->inner + walk.inner;
  walk.step = walk.along ? 4 : rows->inner;
  walk.vectors = walk.along ? (rows->length + 3) / 4 : rows->length;
  walk.lanes = walk.along ? rows->length : rows->inner - walk.inner;
  walk.aligned = (walk.along ? rows->length : rows->inner) % 4 == 0;
  return walk;
}

#define FOR_EACH_VECTOR(i, walk) for (int i = get_local_id(1); i < (walk).vectors; i += get_local_size(1))

INLINE int LanesAt(const struct Walk* walk, int i) { return walk->along ? walk->lanes - 4 * i : walk->lanes; }

INLINE Vector Read(const struct Walk* walk, global const Real* x, int i, Vector fill) {
  return LoadSome(x + walk->start + i * walk->step, LanesAt(walk, i), walk->aligned, fill);
}

INLINE void Write(const struct Walk* walk, global Real* y, int i, Vector value) {
  StoreSome(y + walk->start + i * walk->step, LanesAt(walk, i), walk->aligned, value);
}

INLINE Vector Combine(int kind, Vector a, Vector b) {
  if (kind == kReduceMax) return Larger(a, b);
  if (kind == kReduceMin) return Smaller(a, b);
  return kind == kReduceProduct ? a * b : a + b;
}

/// Combines what each item has gathered, and gives every lane the result for its row. All items of a group must call
/// it. `scratch` has a vector for each.
INLINE Vector Total(const struct Walk* walk, int kind, Vector mine, local Vector* scratch) {
#if GPU
  const int item = get_local_id(1);
  const int stride = get_local_size(0);
  scratch += get_local_id(0);
  scratch[item * stride] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = get_local_size(1) / 2; distance > 0; distance /= 2) {
    if (item < distance)
      scratch[item * stride] = Combine(kind, scratch[item * stride], scratch[(item + distance) * stride]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  mine = scratch[0];
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if (!walk->along) return mine;
  mine = Combine(kind, mine, mine.zwxy);
  return Combine(kind, mine, mine.yxwz);
}
