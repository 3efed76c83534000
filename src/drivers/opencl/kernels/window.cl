// A window that slides over the AXES spatial axes of a channels-last tensor.

#include "common.cl"

/// The window of one output pixel.
struct Anchor {
  int image;
  int corner[kMostWindowAxes];
};

/// One cell of a window, from its corner.
struct Tap {
  int index[kMostWindowAxes];
};

INLINE struct Anchor AnchorOf(const struct Sliding* window, int pixel) {
  struct Anchor anchor;
  UNROLLED (axis, AXES) {
    anchor.corner[axis] = pixel % window->axes[axis].output * window->axes[axis].stride - window->axes[axis].before;
    pixel /= window->axes[axis].output;
  }
  anchor.image = pixel;
  return anchor;
}

INLINE void Advance(const struct Sliding* window, struct Tap* tap) {
  bool carry = true;
  UNROLLED (axis, AXES) {
    tap->index[axis] += carry;
    carry = tap->index[axis] == window->axes[axis].taps;
    if (carry) tap->index[axis] = 0;
  }
}

INLINE int Coordinate(const struct Sliding* window, const struct Anchor* anchor, const struct Tap* tap, int axis) {
  return anchor->corner[axis] + tap->index[axis] * window->axes[axis].dilation;
}

/// The input pixel under a tap, or -1 if there is none.
INLINE int InputPixel(const struct Sliding* window, const struct Anchor* anchor, const struct Tap* tap) {
  uint pixel = anchor->image;
  bool inside = true;
  UNROLLED (outer, AXES) {
    const int axis = AXES - 1 - outer;
    int at = Coordinate(window, anchor, tap, axis);
#if SPACED
    inside &= at % window->axes[axis].spacing == 0;
    at /= window->axes[axis].spacing;
#endif
    inside &= (uint)at < (uint)window->axes[axis].input;
    pixel = pixel * window->axes[axis].input + at;
  }
  return inside ? (int)pixel : -1;
}
