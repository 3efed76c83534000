#pragma once

#include "base/blob.h"

namespace triga::samples {

/// How the pixels that a camera stored become the picture as it is shown: first transpose, then mirror.
struct Orientation {
  bool transposed = false;
  bool mirrored = false;     ///< Left to right.
  bool upside_down = false;  ///< Top to bottom.
};

/// What the EXIF data of a JPEG or PNG file says. Upright if there is none, or it is damaged.
Orientation ReadOrientation(Bytes file);

/// Whether `file` is a JPEG that claims more codes in a Huffman table than there can be. Debian 12's stb would write
/// them all.
bool HasOversizedHuffmanTable(Bytes file);

}  // namespace triga::samples
