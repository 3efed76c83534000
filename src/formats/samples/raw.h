#pragma once

#include "base/blob.h"
#include "formats/samples/input.h"

namespace triga::samples {

/// A file of bare elements, for the whole input or for one sample of its batch.
///
/// They have the input's own type. They are float32, as SNPE's always are, if only that fits the file's size or if
/// `options` allow conversion.
Array ReadRaw(Bytes file, const Input& input, const ReadOptions& options);

}  // namespace triga::samples
