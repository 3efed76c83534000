#include "compiler/frame_settings.h"

#include <algorithm>

#include "base/error.h"
#include "base/letter_case.h"
#include "compiler/setting_values.h"

namespace triga {
namespace {

// In the order of their enums.
constexpr std::string_view kPixelFormats[] = {"rgb", "bgr", "nv12"};
constexpr std::string_view kYuvMatrices[] = {"bt601", "bt601-full", "bt709", "bt709-full"};
constexpr std::string_view kFrameFits[] = {"stretch", "letterbox", "crop"};
constexpr std::string_view kColorOrders[] = {"rgb", "bgr"};
constexpr std::string_view kModelLayouts[] = {"nhwc", "nchw"};

Ints Size(std::string_view text) {
  Ints size = ParseNumbers<int64_t>(text, 'x');
  if (size.size() != 2 || std::min(size[0], size[1]) < 1 || std::max(size[0], size[1]) > INT16_MAX) {
    InvalidArgument("\"{}\" is not WIDTHxHEIGHT, each from 1 to {}", text, INT16_MAX);
  }
  return size;
}

float Level(std::string_view text) {
  const std::vector<float> levels = ParseNumbers<float>(text);
  if (levels.size() != 1 || levels[0] < 0 || levels[0] > 255) InvalidArgument("\"{}\" is not from 0 to 255", text);
  return levels[0];
}

void Set(FrameSettings& settings, std::string_view key, const std::string& value) {
  ReadFrame& read = settings.read;
  if (key == "format") {
    read.format = ParseWord<PixelFormat>(value, kPixelFormats);
  } else if (key == "size") {
    settings.size = Size(value);
  } else if (key == "strided") {
    settings.strided = ParseTruth(value);
  } else if (key == "matrix") {
    read.matrix = ParseWord<YuvMatrix>(value, kYuvMatrices);
  } else if (key == "fit") {
    read.fit = ParseWord<FrameFit>(value, kFrameFits);
  } else if (key == "fill") {
    read.fill = Level(value);
  } else if (key == "channel_order") {
    read.colors = ParseWord<ColorOrder>(value, kColorOrders);
  } else if (key == "layout") {
    settings.channels_first = ParseWord<bool>(value, kModelLayouts);
  } else if (key == "mean") {
    read.mean = ParseNumbers<float>(value);
  } else if (key == "std") {
    read.deviation = ParseNumbers<float>(value);
  } else {
    InvalidArgument(
        "there is no such setting, only format, size, strided, matrix, fit, fill, channel_order, layout, mean and std");
  }
}

}  // namespace

FrameSettings::FrameSettings(const Preprocessing& settings) {
  for (const auto& [key, value] : settings) {
    try {
      Set(*this, key, LowerCase(value));
    } catch (const Error& error) {
      throw error.At(key);
    }
  }
  if (read.format == PixelFormat::kNv12 && !size.empty() && (size[0] % 2 != 0 || size[1] % 2 != 0)) {
    InvalidArgument("an NV12 frame has even sides, not {}", Join(size, "x"));
  }
}

}  // namespace triga
