// Copies slices by index, whatever their type. An item moves one unit: the widest word that divides a slice.

#include "common.cl"

#define MOVE(Unit) ((global Unit*)y)[to] = ((global const Unit*)x)[from]

kernel void gather(const struct GatherArguments p, global const void* x, global const void* indices, global void* y,
                   global int* fault) {
  const int to = get_global_id(0);
  const int slice = to / p.rows.inner;
  const int outer = slice / p.index_count;
  if (outer >= p.rows.outer) return;

  const int at = p.index_per_unit ? to : outer / p.outer_per_batch * p.index_count + slice % p.index_count;
  long index = p.index_dtype == kDTypeInt64 ? ((global const long*)indices)[at] : ((global const int*)indices)[at];
  if (index < 0) index += p.rows.length;
  if (index < 0 || index >= p.rows.length) {
    atomic_min(fault, p.fault);
    return;
  }

  const int from = (outer * p.rows.length + (int)index) * p.rows.inner + to % p.rows.inner;
  switch (p.unit_bytes) {
    case 16: MOVE(uint4); break;
    case 8: MOVE(uint2); break;
    case 4: MOVE(uint); break;
    case 2: MOVE(ushort); break;
    default: MOVE(uchar);
  }
}
