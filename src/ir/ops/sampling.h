#pragma once

#include "ir/ops/resize.h"

// Operators that read a channels-first tensor at places which another operand gives, as their ONNX namesakes do.
namespace triga {

/// What lies beyond the edges of a tensor.
TRIGA_NAMED_ENUM(Outside, kZeros, kBorder, kReflection)

/// (x [N, C, spatial...], grid [N, places..., spatial axes]) -> [N, C, places...]
///
/// Each place has its coordinates from -1 to 1, that of the last axis first. With `align_corners` those two are the
/// centres of the first and the last cell, and otherwise their outer edges.
struct GridSample {
  static constexpr OpTraits kTraits{.name = "GridSample", .required_inputs = 2};
  void Fields(auto& field) {
    field("interpolation", interpolation);
    field("outside", outside);
    field("align_corners", align_corners);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Interpolation interpolation = Interpolation::kLinear;
  Outside outside = Outside::kZeros;
  bool align_corners = false;
};

/// (x [N, C, H, W], boxes [R, 4], images [R]) -> [R, C, rows, columns]
///
/// A box is x1, y1, x2, y2 in cells, whose centres are whole numbers. It is divided into bins, and each gives the
/// average of its bilinear samples, or the largest weighted cell that enters them.
struct RoiAlign {
  static constexpr OpTraits kTraits{.name = "RoiAlign", .required_inputs = 3};
  void Fields(auto& field) {
    field("rows", rows);
    field("columns", columns);
    field("samples", samples);
    field("largest", largest);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t rows = 1;
  int64_t columns = 1;
  int64_t samples = 0;  ///< Along each side of a bin; 0 for one for each cell that it spans.
  bool largest = false;
};

}  // namespace triga
