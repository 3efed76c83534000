#include "ir/ops/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/ops/rules.h"
#include "ir/ops/yuv.h"

namespace triga {
namespace {

constexpr int64_t kLongestSide = 1 << 16;
/// The columns whose taps are worked out at a time, on the stack.
constexpr int64_t kTileWidth = 1024;

/// Weights are fixed-point, so that only the finished sample becomes a float.
constexpr int64_t kWholeWeight = 1 << 24;

using Color = std::array<float, 3>;

struct Frame {
  const uint8_t* pixels;
  const uint8_t* chroma;  ///< Only for Nv12.
  int64_t stride;
  int64_t width;
  int64_t height;
};

Frame FrameOf(PixelFormat format, Operands in) {
  const Shape& shape = in[0].shape;
  const bool planar = format == PixelFormat::kNv12;
  const int64_t stride = shape.Product(1, shape.rank());
  const int64_t rows = planar ? shape[0] / 3 * 2 : shape[0];
  const int64_t columns = planar ? stride : stride / 3;
  const auto* pixels = in[0].as<const uint8_t>();
  const Frame frame{pixels, pixels + rows * stride, stride, in[1] ? IndexAt(in[1], 0) : columns,
                    in[1] ? IndexAt(in[1], 1) : rows};
  if (frame.width < 1 || frame.width > columns || frame.height < 1 || frame.height > rows) {
    InvalidArgument("{} holds no {} frame of {}x{} pixels", in[0], format, frame.width, frame.height);
  }
  if (planar && (shape[0] % 3 != 0 || frame.width % 2 != 0 || frame.height % 2 != 0)) {
    InvalidArgument("{} is no NV12 frame, which has even sides and one and a half times its height in rows", in[0]);
  }
  return frame;
}

/// The two pixels of the frame between which one of the picture lies.
struct FrameTaps {
  int64_t first;
  int64_t second;
  int64_t weight;  ///< Of the second.
};

/// Along one axis, the frame's `source` pixels become the `length` of the picture that begin at `offset`.
struct Extent {
  Extent(int64_t frame, double scale, int64_t picture)
      : source(frame),
        length(std::max<int64_t>(1, std::llround(static_cast<double>(frame) * scale))),
        offset((picture - length) / 2),
        begin(std::max<int64_t>(offset, 0)),
        end(std::min(offset + length, picture)) {}

  float scale() const { return static_cast<float>(length) / static_cast<float>(source); }

  FrameTaps At(int64_t index) const {
    const double centre = (static_cast<double>(index - offset) + 0.5) * static_cast<double>(source) / length;
    const double place = std::clamp(centre - 0.5, 0.0, static_cast<double>(source - 1));
    const auto first = static_cast<int64_t>(place);
    return {first, std::min(first + 1, source - 1),
            static_cast<int64_t>((place - static_cast<double>(first)) * kWholeWeight)};
  }

  int64_t source, length, offset;
  int64_t begin, end;  ///< The part of the picture that the frame covers.
};

std::array<Extent, 2> ExtentsOf(const ReadFrame& op, const Frame& frame) {
  double across = static_cast<double>(op.width) / static_cast<double>(frame.width);
  double down = static_cast<double>(op.height) / static_cast<double>(frame.height);
  if (op.fit == FrameFit::kLetterbox) across = down = std::min(across, down);
  if (op.fit == FrameFit::kCrop) across = down = std::max(across, down);
  return {Extent(frame.width, across, op.width), Extent(frame.height, down, op.height)};
}

/// `step` is the bytes from one sample to the next in a row.
inline float Sample(const uint8_t* plane, int64_t stride, int step, const FrameTaps& row, const FrameTaps& column) {
  const auto across = [&](const uint8_t* line) {
    const int64_t first = line[column.first * step];
    return first * kWholeWeight + (line[column.second * step] - first) * column.weight;
  };
  const int64_t upper = across(plane + row.first * stride);
  const int64_t sum = upper * kWholeWeight + (across(plane + row.second * stride) - upper) * row.weight;
  return static_cast<float>(sum) * (1.0f / (kWholeWeight * kWholeWeight));
}

class YuvDecoder {
 public:
  explicit YuvDecoder(YuvMatrix matrix)
      : standard_(matrix),
        u_to_green_(standard_.u_to_blue * standard_.blue / standard_.green),
        v_to_green_(standard_.v_to_red * standard_.red / standard_.green) {}

  Color operator()(const Frame& frame, const FrameTaps& row, const FrameTaps& column) const {
    const FrameTaps half_row{row.first >> 1, row.second >> 1, row.weight};
    const FrameTaps half_column{column.first >> 1, column.second >> 1, column.weight};
    const float y = (Sample(frame.pixels, frame.stride, 1, row, column) - standard_.black) * standard_.luma_gain;
    const float u = Sample(frame.chroma, frame.stride, 2, half_row, half_column) - 128;
    const float v = Sample(frame.chroma + 1, frame.stride, 2, half_row, half_column) - 128;
    // Clamps to 0..255. With min and max, GCC branches, and saturated colours then cost twice the time.
    const auto level = [](float value) { return (std::abs(value) - std::abs(value - 255) + 255) / 2; };
    return {level(y + standard_.v_to_red * v), level(y - u_to_green_ * u - v_to_green_ * v),
            level(y + standard_.u_to_blue * u)};
  }

 private:
  YuvStandard standard_;
  float u_to_green_, v_to_green_;
};

/// Writes a colour as the model wants it.
class Normalizer {
 public:
  explicit Normalizer(const ReadFrame& op) : colors_(op.colors) {
    for (size_t channel = 0; channel < 3; ++channel) {
      mean_[channel] = op.mean.empty() ? 0 : op.mean[channel % op.mean.size()];
      gain_[channel] = op.deviation.empty() ? 1 : 1 / op.deviation[channel % op.deviation.size()];
    }
  }

  /// Returns where the next pixel goes.
  float* Write(Color rgb, float* pixel) const {
    if (colors_ == ColorOrder::kGray) {
      *pixel = (0.299f * rgb[0] + 0.587f * rgb[1] + 0.114f * rgb[2] - mean_[0]) * gain_[0];
      return pixel + 1;
    }
    const bool swapped = colors_ == ColorOrder::kBgr;
    pixel[0] = ((swapped ? rgb[2] : rgb[0]) - mean_[0]) * gain_[0];
    pixel[1] = (rgb[1] - mean_[1]) * gain_[1];
    pixel[2] = ((swapped ? rgb[0] : rgb[2]) - mean_[2]) * gain_[2];
    return pixel + 3;
  }

 private:
  ColorOrder colors_;
  Color mean_, gain_;
};

/// Writes the part of the picture that the frame covers. `read` gives the colour at a row's and a column's taps.
template <class Read>
[[gnu::flatten]] void Resample(const ReadFrame& op, const std::array<Extent, 2>& extents, const Read read,
                               float* picture) {
  const auto& [across, down] = extents;
  const Normalizer normalizer(op);
  std::array<FrameTaps, kTileWidth> columns;
  for (int64_t left = across.begin; left < across.end; left += kTileWidth) {
    const int64_t count = std::min(kTileWidth, across.end - left);
    for (int64_t x = 0; x < count; ++x) columns[x] = across.At(left + x);
    for (int64_t y = down.begin; y < down.end; ++y) {
      const FrameTaps row = down.At(y);
      float* pixel = picture + (y * op.width + left) * op.channels();
      for (int64_t x = 0; x < count; ++x) pixel = normalizer.Write(read(row, columns[x]), pixel);
    }
  }
}

void FillBars(const ReadFrame& op, const std::array<Extent, 2>& extents, float* picture) {
  const auto& [across, down] = extents;
  const Normalizer normalizer(op);
  const auto fill = [&](int64_t y, int64_t begin, int64_t end) {
    float* pixel = picture + (y * op.width + begin) * op.channels();
    for (int64_t x = begin; x < end; ++x) pixel = normalizer.Write({op.fill, op.fill, op.fill}, pixel);
  };
  for (int64_t y = 0; y < op.height; ++y) {
    fill(y, 0, y < down.begin || y >= down.end ? across.end : across.begin);
    fill(y, across.end, op.width);
  }
}

}  // namespace

void ReadFrame::Infer(Operands in, OutputTypes out) const {
  RequireType(in[0], DType::kUint8, "the frame");
  const bool rows_of_bytes = in[1] || format == PixelFormat::kNv12;
  RequireShape(in[0], rows_of_bytes ? UnknownShape(2) : Shape{kUnknown, kUnknown, 3}, "the frame");
  RequireIndices(in[1], "the frame's size");
  RequireShape(in[1], {2}, "the frame's size");
  if (std::min(height, width) < 1 || std::max(height, width) > kLongestSide) {
    InvalidModel("the picture has {}x{} pixels, and a side may have 1 to {}", width, height, kLongestSide);
  }
  for (const size_t count : {mean.size(), deviation.size()}) {
    if (count > 1 && count != channels()) {
      InvalidModel("the mean and the deviation need one number, or one for each of {} channels, not {}", channels(),
                   count);
    }
  }
  if (std::count(deviation.begin(), deviation.end(), 0.0f) > 0) InvalidModel("the deviation cannot be 0");
  SetOutput(out, 0, DType::kFloat32, {1, height, width, channels()});
  SetOutput(out, 1, DType::kFloat32, {4});
}

void ReadFrame::Evaluate(Operands in, Operands out) const {
  const Frame frame = FrameOf(format, in);
  const std::array<Extent, 2> extents = ExtentsOf(*this, frame);
  float* picture = out[0].as<float>();
  FillBars(*this, extents, picture);
  if (format == PixelFormat::kNv12) {
    const YuvDecoder decode(matrix);
    Resample(
        *this, extents, [=](const FrameTaps& row, const FrameTaps& column) { return decode(frame, row, column); },
        picture);
  } else {
    const int red = format == PixelFormat::kRgb ? 0 : 2;
    const auto read = [=](const FrameTaps& row, const FrameTaps& column) {
      const auto level = [&](int byte) { return Sample(frame.pixels + byte, frame.stride, 3, row, column); };
      return Color{level(red), level(1), level(2 - red)};
    };
    Resample(*this, extents, read, picture);
  }
  if (!out[1]) return;
  const auto& [across, down] = extents;
  const std::array mapping{across.scale(), down.scale(), static_cast<float>(across.offset),
                           static_cast<float>(down.offset)};
  std::copy(mapping.begin(), mapping.end(), out[1].as<float>());
}

}  // namespace triga
