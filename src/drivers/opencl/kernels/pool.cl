// Max and average pooling. An item computes four channels of one pixel.

#include "window.cl"

INLINE bool WithinPadding(const struct Sliding* window, const struct Anchor* anchor, const struct Tap* tap) {
  bool within = true;
  UNROLLED (axis, AXES) {
    within &= Coordinate(window, anchor, tap, axis) < window->axes[axis].input + window->axes[axis].after;
  }
  return within;
}

kernel void pool(const struct PoolArguments p, global const Real* restrict x, global Real* restrict y) {
  const int slices = (p.channels + 3) / 4;
  const int pixel = (int)get_global_id(0) / slices;
  const int channel = (int)get_global_id(0) % slices * 4;
  if (pixel >= p.pixels) return;
  const bool aligned = p.channels % 4 == 0;

  const struct Anchor anchor = AnchorOf(&p.window, pixel);
  struct Tap tap = {{0}};
  Vector result = p.kind == kPoolMax ? -INFINITY : 0;
  int cells = 0;
  for (int t = 0; t < p.window.taps; ++t, Advance(&p.window, &tap)) {
    const int source = InputPixel(&p.window, &anchor, &tap);
    cells += p.kind == kPoolPaddedAverage ? WithinPadding(&p.window, &anchor, &tap) : source >= 0;
    if (source < 0) continue;
    const Vector cell = LoadSome(x + source * p.channels + channel, p.channels - channel, aligned, 0);
    result = p.kind == kPoolMax ? Larger(result, cell) : result + cell;
  }
  if (p.kind != kPoolMax) result /= (float)cells;
  StoreSome(y + pixel * p.channels + channel, p.channels - channel, aligned, result);
}
