// The index of each row's largest or smallest element, where NaN beats any number. An item walks one row.

#include "common.cl"

INLINE bool Beats(float a, float b, bool largest) { return a != a ? b == b : largest ? a > b : a < b; }

kernel void arg_extreme(const struct ArgExtremeArguments p, global const Real* restrict x, global long* restrict y) {
  const int row = get_global_id(0);
  if (row >= p.rows.outer * p.rows.inner) return;
  x += row / p.rows.inner * p.rows.length * p.rows.inner + row % p.rows.inner;

  float best = LoadOne(x);
  int place = 0;
  for (int i = 1; i < p.rows.length; ++i) {
    const float value = LoadOne(x + i * p.rows.inner);
    if (p.last ? Beats(best, value, p.largest) : !Beats(value, best, p.largest)) continue;
    best = value;
    place = i;
  }
  y[row] = place;
}
