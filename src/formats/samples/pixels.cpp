#include "formats/samples/pixels.h"

#include <algorithm>
#include <limits>

#include "base/as_text.h"
#include "base/checked.h"
#include "formats/samples/picture_headers.h"

// stb is compiled in, so that a program needs no libstb.so.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_FAILURE_STRINGS
#define STBI_ASSERT(condition)
#include <stb/stb_image.h>
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#define STBIR_ASSERT(condition)
#include <stb/stb_image_resize.h>

namespace triga::samples {
namespace {

void CheckSize(PictureSize size) {
  if (size.height <= 0 || size.width <= 0 || CheckedMultiply(size.height, size.width) > kMaxPixels) {
    Fail(ErrorCode::kLimit, "a picture has from 1 to {} pixels, not {}x{}", kMaxPixels, size.width, size.height);
  }
}

[[noreturn]] void FailToDecode(std::string_view file) {
  if (file.empty()) InvalidArgument("the file is empty");
  if (!file.starts_with("\xFF\xD8") && !file.starts_with("\x89PNG")) {
    InvalidArgument("whatever its name says, it is no JPEG or PNG picture; save it as one");
  }
  InvalidArgument("the picture is cut short or damaged, or has over {} pixels", kMaxPixels);
}

}  // namespace

Pixels DecodePixels(Bytes file, int channels) {
  const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
  const auto length = static_cast<int>(std::min<size_t>(file.size(), std::numeric_limits<int>::max()));
  int width = 0;
  int height = 0;
  if (HasOversizedHuffmanTable(file)) InvalidArgument("the JPEG picture has a damaged Huffman table");
  if (!stbi_info_from_memory(data, length, &width, &height, nullptr)) FailToDecode(AsText(file));
  CheckSize({height, width});
  uint16_t* values = stbi_load_16_from_memory(data, length, &width, &height, nullptr, channels);
  if (!values) FailToDecode(AsText(file));
  return {{height, width}, channels, {values, stbi_image_free}};
}

Pixels Resized(const Pixels& pixels, PictureSize size, Fit fit) {
  if (size == pixels.size) return pixels;
  CheckSize(size);
  // The shares of the width and the height that are left out on each side.
  float side = 0;
  float top = 0;
  if (fit == Fit::kCrop) {
    const float widening = static_cast<float>(size.width * pixels.size.height) / (size.height * pixels.size.width);
    side = std::max(0.0f, 1 - widening) / 2;
    top = std::max(0.0f, 1 - 1 / widening) / 2;
  }
  Pixels resized{size, pixels.channels, std::make_unique<uint16_t[]>(size.height * size.width * pixels.channels)};
  if (!stbir_resize_region(pixels.values.get(), pixels.size.width, pixels.size.height, 0, resized.values.get(),
                           size.width, size.height, 0, STBIR_TYPE_UINT16, pixels.channels, STBIR_ALPHA_CHANNEL_NONE, 0,
                           STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE, STBIR_FILTER_TRIANGLE,
                           STBIR_COLORSPACE_LINEAR, nullptr, side, top, 1 - side, 1 - top)) {
    Fail(ErrorCode::kLimit, "out of memory while resizing a picture");
  }
  return resized;
}

}  // namespace triga::samples
