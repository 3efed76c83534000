#pragma once

#include "drivers/cpu/kernels/vector.h"

// What Winograd's transforms share between floats and integers. A variant gives its three transforms along one axis.
// A tile takes them along the columns, then along the rows.
namespace triga::cpu::TRIGA_ISA {

/// F(2, 3), at the points 0, 1, -1 and infinity. The weights' transform has all of its fractions.
struct TwoOutputTransforms {
  static constexpr int kOutputs = 2;
  static constexpr int kPoints = 4;

  template <class Vector>
  static TRIGA_INLINE void Input(const Vector (&d)[4], Vector (&v)[4]) {
    v[0] = d[0] - d[2];
    v[1] = d[1] + d[2];
    v[2] = d[2] - d[1];
    v[3] = d[3] - d[1];
  }

  template <class Vector>
  static TRIGA_INLINE void Output(const Vector (&m)[4], Vector (&y)[2]) {
    y[0] = m[0] + m[1] + m[2];
    y[1] = m[1] - m[2] + m[3];
  }
};

/// Applies a one-axis transform along both axes: read(row, column) gives the tile, and write(value, row, column) takes
/// the result. All is read before anything is written.
template <class Vector, int kFrom, int kTo, void (&Transform)(const Vector (&)[kFrom], Vector (&)[kTo]), class Reader,
          class Writer>
TRIGA_INLINE void TransformTile(const Reader& read, const Writer& write) {
  Vector halfway[kTo][kFrom];
  Vector from[kFrom];
  Vector to[kTo];
  for (int column = 0; column < kFrom; ++column) {
    TRIGA_UNROLL for (int row = 0; row < kFrom; ++row) from[row] = read(row, column);
    Transform(from, to);
    TRIGA_UNROLL for (int row = 0; row < kTo; ++row) halfway[row][column] = to[row];
  }
  for (int row = 0; row < kTo; ++row) {
    Transform(halfway[row], to);
    TRIGA_UNROLL for (int column = 0; column < kTo; ++column) write(to[column], row, column);
  }
}

/// Calls body(inside) once, where inside(y, x) says whether that pixel of the tile at (top, left) is in the image. For
/// most tiles it folds to true.
template <int kPoints, class Body>
TRIGA_INLINE void WithTileBorder(Extent image, int64_t top, int64_t left, const Body& body) {
  const auto inside = [&](int y, int x) TRIGA_INLINE_LAMBDA {
    return static_cast<uint64_t>(top + y) < static_cast<uint64_t>(image.rows) &&
           static_cast<uint64_t>(left + x) < static_cast<uint64_t>(image.columns);
  };
  if (inside(0, 0) && inside(kPoints - 1, kPoints - 1)) {
    body([](int, int) { return true; });
  } else {
    body(inside);
  }
}

}  // namespace triga::cpu::TRIGA_ISA
