#include "rows.cl"

/// The variance is taken in a pass of its own: sums of squares would cancel where the mean is large.
kernel void normalize_rows(const struct NormalizeArguments p, global const Real* restrict x, global const Real* scale,
                           global const Real* bias, global Real* restrict y, local Vector* scratch) {
  const struct Walk walk = WalkOf(&p.rows);

  Vector sum = 0;
  if (p.subtract_mean)
    FOR_EACH_VECTOR (i, walk) sum += Read(&walk, x, i, 0);
  const Vector mean = Total(&walk, kReduceSum, sum, scratch) / (float)p.rows.length;

  Vector squares = 0;
  FOR_EACH_VECTOR (i, walk) {
    const Vector deviation = Read(&walk, x, i, mean) - mean;
    squares += deviation * deviation;
  }
  const Vector factor = rsqrt(Total(&walk, kReduceSum, squares, scratch) / (float)p.rows.length + p.epsilon);

  FOR_EACH_VECTOR (i, walk) {
    const int channel = walk.along ? 4 * i : walk.inner;
    Vector result = (Read(&walk, x, i, 0) - mean) * factor;
    if (p.has_scale) result *= LoadSome(scale + channel, LanesAt(&walk, i), true, 0);
    if (p.has_bias) result += LoadSome(bias + channel, LanesAt(&walk, i), true, 0);
    Write(&walk, y, i, result);
  }
}
