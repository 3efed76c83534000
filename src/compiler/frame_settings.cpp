#include "compiler/frame_settings.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/letter_case.h"

namespace triga {
namespace {

/// The index of `word`.
size_t Choose(std::string_view word, std::initializer_list<std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) InvalidArgument("\"{}\" is not one of {}", word, Join(words));
  return found - words.begin();
}

template <class Number>
std::vector<Number> Numbers(std::string_view text, char separator) {
  std::vector<Number> numbers;
  for (const std::string_view piece : Split(text, separator)) {
    const std::string_view digits = Trim(piece);
    const char* end = digits.data() + digits.size();
    const std::from_chars_result parsed = std::from_chars(digits.data(), end, numbers.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(numbers.back())) {
      InvalidArgument("\"{}\" is not a number", digits);
    }
  }
  return numbers;
}

Ints Size(std::string_view text) {
  Ints size = Numbers<int64_t>(text, 'x');
  if (size.size() != 2 || std::min(size[0], size[1]) < 1 || std::max(size[0], size[1]) > INT16_MAX) {
    InvalidArgument("\"{}\" is not WIDTHxHEIGHT, each from 1 to {}", text, INT16_MAX);
  }
  return size;
}

float Level(std::string_view text) {
  const std::vector<float> levels = Numbers<float>(text, ',');
  if (levels.size() != 1 || levels[0] < 0 || levels[0] > 255) InvalidArgument("\"{}\" is not from 0 to 255", text);
  return levels[0];
}

void Set(FrameSettings& settings, std::string_view key, const std::string& value) {
  ReadFrame& read = settings.read;
  if (key == "format") {
    read.format = static_cast<PixelFormat>(Choose(value, {"rgb", "bgr", "nv12"}));
  } else if (key == "size") {
    settings.size = Size(value);
  } else if (key == "strided") {
    settings.strided = Choose(value, {"false", "true"}) == 1;
  } else if (key == "matrix") {
    read.matrix = static_cast<YuvMatrix>(Choose(value, {"bt601", "bt601-full", "bt709", "bt709-full"}));
  } else if (key == "fit") {
    read.fit = static_cast<FrameFit>(Choose(value, {"stretch", "letterbox", "crop"}));
  } else if (key == "fill") {
    read.fill = Level(value);
  } else if (key == "channel_order") {
    read.colors = static_cast<ColorOrder>(Choose(value, {"rgb", "bgr"}));
  } else if (key == "layout") {
    settings.channels_first = Choose(value, {"nhwc", "nchw"}) == 1;
  } else if (key == "mean") {
    read.mean = Numbers<float>(value, ',');
  } else if (key == "std") {
    read.deviation = Numbers<float>(value, ',');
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
