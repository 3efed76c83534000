#pragma once

#include "base/blob.h"
#include "ir/attributes.h"

namespace triga::tflite {

/// The numbers, texts and lists of numbers in a FlexBuffers map, which is how converters write a custom operator's
/// options. Any other bytes become the one text attribute "options".
std::vector<Attribute> ReadCustomOptions(Bytes options);

}  // namespace triga::tflite
