// Resizes one axis, by a table of the inputs and weights of each output. An item computes four adjacent elements.

#include "common.cl"

kernel void resample(const struct ResampleArguments p, global const Real* restrict x, global const int* indices,
                     global const float* weights, global Real* restrict y) {
  const int slices = (p.rows.inner + 3) / 4;
  const int inner = (int)get_global_id(0) % slices * 4;
  const int line = (int)get_global_id(0) / slices;
  const int outer = line / p.outputs;
  if (outer >= p.rows.outer) return;
  const int count = p.rows.inner - inner;
  const bool aligned = p.rows.inner % 4 == 0;

  Vector sum = 0;
  const int first = line % p.outputs * p.taps;
  for (int tap = first; tap < first + p.taps; ++tap) {
    if (weights[tap] == 0) continue;
    sum +=
        weights[tap] * LoadSome(x + (outer * p.rows.length + indices[tap]) * p.rows.inner + inner, count, aligned, 0);
  }
  StoreSome(y + line * p.rows.inner + inner, count, aligned, sum);
}
