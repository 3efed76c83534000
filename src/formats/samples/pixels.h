#pragma once

#include <cstdint>
#include <memory>

#include "base/blob.h"
#include "formats/samples/input.h"

namespace triga::samples {

/// The most pixels in a picture: those of a 128-megapixel camera.
inline constexpr int64_t kMaxPixels = int64_t{1} << 27;

struct PictureSize {
  bool operator==(const PictureSize&) const = default;

  int64_t height = 0;
  int64_t width = 0;
};

/// Rows of pixels whose channels run from 0 to 65535: grey, RGB or RGBA.
struct Pixels {
  PictureSize size;
  int channels = 0;
  std::shared_ptr<uint16_t[]> values;
};

/// Decodes a JPEG or PNG file into 1, 3 or 4 channels, whichever it has itself. Throws kInvalidArgument or kLimit.
Pixels DecodePixels(Bytes file, int channels);

/// Resizes with a bilinear filter that is widened when shrinking, so that every pixel counts.
Pixels Resized(const Pixels& pixels, PictureSize size, Fit fit);

}  // namespace triga::samples
