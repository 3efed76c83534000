#include "rows.cl"

kernel void reduce(const struct ReduceArguments p, global const Real* restrict x, global Real* restrict y,
                   local Vector* scratch) {
  const struct Walk walk = WalkOf(&p.rows);
  const float identity = p.kind == kReduceMax ? -INFINITY : p.kind == kReduceMin ? INFINITY : p.kind == kReduceProduct;

  Vector result = identity;
  FOR_EACH_VECTOR (i, walk) result = Combine(p.kind, result, Read(&walk, x, i, identity));
  result = Total(&walk, p.kind, result, scratch);
  if (p.kind == kReduceMean) result /= (float)p.rows.length;

  if (get_local_id(1) != 0) return;
  StoreSome(y + get_global_id(2) * p.rows.inner + walk.inner, p.rows.inner - walk.inner, p.rows.inner % 4 == 0, result);
}
