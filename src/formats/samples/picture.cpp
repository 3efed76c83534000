#include "formats/samples/picture.h"

#include <cmath>

#include "base/error.h"
#include "formats/samples/arrays.h"
#include "formats/samples/frames.h"
#include "formats/samples/picture_headers.h"
#include "formats/samples/pixels.h"

namespace triga::samples {
namespace {

/// 65535 / 255
constexpr float kStepsPerLevel = 257;

/// Which axes of an input hold what.
struct PictureAxes {
  PictureAxes(int rank, Layout layout)
      : channel(layout == Layout::kChannelsFirst ? rank - 3 : rank - 1),
        row(layout == Layout::kChannelsFirst ? rank - 2 : rank - 3),
        column(row + 1) {}

  int channel;
  int row;
  int column;
};

PictureSize Transposed(PictureSize size, bool transposed) {
  return transposed ? PictureSize{size.width, size.height} : size;
}

int ChannelCount(const Input& input, const PictureAxes& axes) {
  const int64_t channels = input.type.shape[axes.channel];
  if (channels == kUnknown) return 3;
  if (channels != 1 && channels != 3 && channels != 4) {
    InvalidArgument("input \"{}\" {} has {} channels, but a picture has 1, 3 or 4", input.name, input.type.shape,
                    channels);
  }
  return static_cast<int>(channels);
}

std::vector<float> PerChannel(const std::vector<float>& values, float otherwise, int channels) {
  if (values.size() <= 1) return std::vector<float>(channels, values.empty() ? otherwise : values[0]);
  if (values.size() != channels) {
    InvalidArgument("the mean and the deviation need one number, or one for each of the model's {} channels, not {}",
                    channels, values.size());
  }
  return values;
}

/// The picture upright, as floats in a tensor of `shape`.
Array Normalised(const Pixels& pixels, Orientation orientation, const Shape& shape, const PictureAxes& axes,
                 const ReadOptions& options) {
  const std::vector<float> mean = PerChannel(options.mean, 0, pixels.channels);
  const std::vector<float> deviation = PerChannel(options.deviation, 1, pixels.channels);
  const Shape strides = DenseStrides(shape);
  const auto [height, width] = Transposed(pixels.size, orientation.transposed);
  Array result(DType::kFloat32, shape);
  for (int channel = 0; channel < pixels.channels; ++channel) {
    if (deviation[channel] == 0) InvalidArgument("the deviation cannot be 0");
    const int source_channel = options.blue_first && pixels.channels >= 3 && channel < 3 ? 2 - channel : channel;
    float* plane = result.view().as<float>() + channel * strides[axes.channel];
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t column = 0; column < width; ++column) {
        const int64_t y = orientation.upside_down ? height - 1 - row : row;
        const int64_t x = orientation.mirrored ? width - 1 - column : column;
        const int64_t pixel = orientation.transposed ? x * height + y : y * width + x;
        const float level = pixels.values[pixel * pixels.channels + source_channel] / kStepsPerLevel;
        plane[row * strides[axes.row] + column * strides[axes.column]] = (level - mean[channel]) / deviation[channel];
      }
    }
  }
  return result;
}

Array InTypeOf(const Input& input, Array floats, bool normalised) {
  const DType dtype = input.type.dtype;
  if (dtype == DType::kFloat32) return floats;
  if (IsFloat(dtype) || (normalised && input.type.quantization)) return Converted(floats.view(), input);
  if (normalised) {
    InvalidArgument("input \"{}\" takes {} pixels, which the model normalises itself; leave out --mean and --std",
                    input.name, dtype);
  }
  const float offset = dtype == DType::kInt8 ? -128 : 0;
  for (float& value : floats.view().span<float>()) value = std::round(value) + offset;
  return Converted(floats.view(), {input.name, {dtype}});
}

/// How a picture becomes a plain frame, which leaves everything else to the package.
ReadOptions AsFrame(const Input& input, ReadOptions options) {
  if (!options.mean.empty() || !options.deviation.empty() || options.blue_first) {
    InvalidArgument(
        "the package preprocesses input \"{}\" itself, and would do so twice; leave out --mean, --std and "
        "--channel-order",
        input.name);
  }
  if (input.frames.ends_with("strided")) {
    InvalidArgument("input \"{}\" takes {} frames, not pictures; give one as .npy or .raw", input.name, input.frames);
  }
  options.blue_first = input.frames == "bgr";
  options.layout = Layout::kChannelsLast;
  return options;
}

Array ReadPixels(Bytes file, const Input& input, const ReadOptions& options) {
  Shape shape = input.type.shape;
  const PictureAxes axes(shape.rank(), LayoutOf(input, options));
  const Pixels stored = DecodePixels(file, ChannelCount(input, axes));
  const Orientation orientation = ReadOrientation(file);
  const PictureSize upright = Transposed(stored.size, orientation.transposed);

  if (shape.rank() == 4) shape[0] = 1;
  shape[axes.channel] = stored.channels;
  // A model that fixes one side alone, as text recognisers do, gets the other in proportion.
  int64_t& height = shape[axes.row];
  int64_t& width = shape[axes.column];
  const auto in_proportion = [](int64_t side, double scale) {
    return std::max<int64_t>(std::llround(side * scale), 1);
  };
  if (height == kUnknown && width == kUnknown) height = upright.height;
  if (height == kUnknown) height = in_proportion(upright.height, static_cast<double>(width) / upright.width);
  if (width == kUnknown) width = in_proportion(upright.width, static_cast<double>(height) / upright.height);

  const Pixels pixels = Resized(stored, Transposed({height, width}, orientation.transposed), options.fit);
  return InTypeOf(input, Normalised(pixels, orientation, shape, axes, options),
                  !options.mean.empty() || !options.deviation.empty());
}

Array ReadAsNv12(Bytes file, const Input& input, const ReadOptions& options) {
  const Shape& frame = input.type.shape;
  const Shape shape =
      frame.rank() == 2 && frame.known() ? Shape{frame[0] / 3 * 2, frame[1], 3} : Shape{kUnknown, kUnknown, 3};
  const size_t space = input.frames.find(' ');
  const YuvMatrix matrix =
      space == std::string::npos ? YuvMatrix::kBt601 : ParseEnum<YuvMatrix>(input.frames.substr(space + 1));
  return EncodeNv12(ReadPixels(file, {input.name, {DType::kUint8, shape}}, options).view(), matrix);
}

}  // namespace

Array ReadPicture(Bytes file, const Input& input, const ReadOptions& options) {
  if (input.frames.empty()) return ReadPixels(file, input, options);
  const ReadOptions plain = AsFrame(input, options);
  return input.frames.starts_with("nv12") ? ReadAsNv12(file, input, plain) : ReadPixels(file, input, plain);
}

}  // namespace triga::samples
