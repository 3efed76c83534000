// Lays the right-hand side of a product out in panels: once for weights, and in every run for anything else.

#include "common.cl"

INLINE float LoadFloat(global const void* memory, int dtype, int index) {
  return dtype == kDTypeFloat16 ? vload_half(index, (global const half*)memory) : ((global const float*)memory)[index];
}

/// An item writes four columns of one row.
kernel void pack(const struct PackArguments p, global const void* source, global const void* bias,
                 global Real* packed) {
  const int at = get_global_id(0) * 4;
  if (at >= p.elements) return;
  const int rows = p.taps * p.depth + 1;
  const int panels = (p.columns + kPanelColumns - 1) / kPanelColumns;
  const int row = at / kPanelColumns % rows;
  const int panel = at / kPanelColumns / rows;
  const int member = panel / panels;
  const int first = panel % panels * kPanelColumns + at % kPanelColumns;

  const bool is_bias = row == rows - 1;
  const int start =
      is_bias ? member * p.bias_batch_stride
              : MatrixOffset(&p.batch, &p.source, member) + row / p.depth + row % p.depth * p.source.row_stride;
  Lanes lanes;
  UNROLLED (i, 4) {
    if (first + i >= p.columns || (is_bias && !p.has_bias)) {
      lanes.each[i] = 0;
    } else if (is_bias) {
      lanes.each[i] = LoadFloat(bias, p.bias_dtype, start + first + i);
    } else {
      lanes.each[i] = LoadFloat(source, p.source_dtype, start + (first + i) * p.column_stride) * p.scale;
    }
  }
  Store(packed + at, lanes.all);
}
