#pragma once

#include "base/blob.h"
#include "formats/samples/input.h"

namespace triga::samples {

/// A JPEG or PNG picture as a batch of one for `input`: upright, resized, normalised, and in its layout and type.
///
/// Without a mean or deviation, an 8-bit input takes the pixels as they are, less 128 if it is signed.
Array ReadPicture(Bytes file, const Input& input, const ReadOptions& options);

}  // namespace triga::samples
