#pragma once

#include "base/named_enum.h"
#include "ir/op.h"

namespace triga {

TRIGA_NAMED_ENUM(PixelFormat, kRgb, kBgr, kNv12)
/// How NV12 encodes colours. Luma runs from 16 to 235, or with Full from 0 to 255.
TRIGA_NAMED_ENUM(YuvMatrix, kBt601, kBt601Full, kBt709, kBt709Full)
/// Letterbox shows the whole frame between two bars, and Crop its middle. Both keep its proportions.
TRIGA_NAMED_ENUM(FrameFit, kStretch, kLetterbox, kCrop)
TRIGA_NAMED_ENUM(ColorOrder, kRgb, kBgr, kGray)

/// (frame, size?) -> the float32 picture [1, height, width, channels] that a model takes, and the float32 mapping
/// (scale_x, scale_y, offset_x, offset_y) with which a point (x, y) of the frame lies at scale * point + offset in it.
///
/// The frame is uint8: [rows, columns, 3] for Rgb and Bgr, and [rows * 3 / 2, columns] for Nv12. With `size`, which is
/// its width and height in pixels, it is [rows, stride] in any format, and may have padding after each row and each
/// plane. Resampling is bilinear between pixel centres, and reads only the pixels that it needs. Each channel of the
/// picture is (level - mean) / deviation, with levels from 0 to 255 and `fill` the level of the bars.
struct ReadFrame {
  static constexpr OpTraits kTraits{.name = "ReadFrame", .most_inputs = 2, .most_outputs = 2, .reads = Reads::kStorage};
  void Fields(auto& field) {
    field("format", format);
    field("matrix", matrix);
    field("fit", fit);
    field("height", height);
    field("width", width);
    field("colors", colors);
    field("fill", fill);
    field("mean", mean);
    field("deviation", deviation);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int channels() const { return colors == ColorOrder::kGray ? 1 : 3; }

  PixelFormat format = PixelFormat::kRgb;
  YuvMatrix matrix = YuvMatrix::kBt601;
  FrameFit fit = FrameFit::kStretch;
  int64_t height = 1;
  int64_t width = 1;
  ColorOrder colors = ColorOrder::kRgb;
  float fill = 0;
  /// Each is empty, or has one number, or one for each channel of the picture.
  std::vector<float> mean;
  std::vector<float> deviation;
};

}  // namespace triga
