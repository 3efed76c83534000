// The exact product of two matrices of bytes.

#include "common.cl"

/// Four elements, less their zero point. Only the first `count` are read.
INLINE int4 LoadBytes(global const uchar* p, int count, bool is_signed, int zero) {
  const uchar4 bytes = count >= 4 ? vload4(0, p) : (uchar4)(p[0], count > 1 ? p[1] : 0, count > 2 ? p[2] : 0, (uchar)0);
  return (is_signed ? convert_int4(as_char4(bytes)) : convert_int4(bytes)) - zero;
}

/// `x` and `weights` are dense. An item computes four columns of kIntegerTileRows rows. Without a zero point, any
/// memory stands in its place.
kernel void integer_product(const struct IntegerProductArguments p, global const uchar* x, global const uchar* weights,
                            global const uchar* x_zero_point, global const uchar* weights_zero_point,
                            global int* restrict y) {
  const int across = (p.columns + 3) / 4;
  const int column = get_global_id(0) % across * 4;
  const int row = get_global_id(0) / across * kIntegerTileRows;
  if (row >= p.rows) return;
  const int x_zero = p.x.has_zero_point ? LoadBytes(x_zero_point, 1, p.x.is_signed, 0).x : 0;
  const int weights_zero = p.weights.has_zero_point ? LoadBytes(weights_zero_point, 1, p.weights.is_signed, 0).x : 0;

  // Sums that overflow wrap, as they do on the CPU.
  uint4 sums[kIntegerTileRows];
  UNROLLED (r, kIntegerTileRows) sums[r] = 0;
  for (int k = 0; k < p.depth; k += 4) {
    int4 w[4];
    UNROLLED (i, 4) {
      global const uchar* from = weights + (k + i) * p.columns + column;
      w[i] = k + i < p.depth ? LoadBytes(from, p.columns - column, p.weights.is_signed, weights_zero) : 0;
    }
    UNROLLED (r, kIntegerTileRows) {
      const int4 a = LoadBytes(x + min(row + r, p.rows - 1) * p.depth + k, p.depth - k, p.x.is_signed, x_zero);
      sums[r] += as_uint4(a.x * w[0] + a.y * w[1] + a.z * w[2] + a.w * w[3]);
    }
  }
  UNROLLED (r, kIntegerTileRows) {
    const int each[4] = {sums[r].x, sums[r].y, sums[r].z, sums[r].w};
    UNROLLED (i, 4) {
      if (row + r < p.rows && column + i < p.columns) y[(row + r) * p.columns + column + i] = each[i];
    }
  }
}
