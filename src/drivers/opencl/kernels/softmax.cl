#include "rows.cl"

kernel void softmax(const struct SoftmaxArguments p, global const Real* restrict x, global Real* restrict y,
                    local Vector* scratch) {
  const struct Walk walk = WalkOf(&p.rows);

  Vector largest = -INFINITY;
  FOR_EACH_VECTOR (i, walk) largest = Larger(largest, Read(&walk, x, i, -INFINITY));
  largest = Total(&walk, kReduceMax, largest, scratch);

  Vector sum = 0;
  FOR_EACH_VECTOR (i, walk) sum += exp(Read(&walk, x, i, -INFINITY) - largest);
  sum = Total(&walk, kReduceSum, sum, scratch);

  FOR_EACH_VECTOR (i, walk) {
    const Vector shifted = Read(&walk, x, i, 0) - largest;
    const Vector result = p.logarithm ? shifted - log(sum) : exp(shifted) / sum;
    Write(&walk, y, i, p.zero_if_masked ? select(result, 0, largest == -INFINITY) : result);
  }
}
