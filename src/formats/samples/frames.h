#pragma once

#include <map>
#include <string>

#include "formats/samples/input.h"
#include "ir/model.h"
#include "ir/ops/frame.h"

namespace triga::samples {

/// The input of that name and type, with the frames that the model's metadata says it takes.
Input DescribeInput(const std::string& name, const TensorView& type,
                    const std::map<std::string, std::string>& metadata);

/// The same for each input of a model. They borrow from it.
std::vector<Input> DescribeInputs(const Model& model);

/// A uint8 RGB picture [height, width, 3] as an NV12 frame. An odd side gets its last row or column twice.
Array EncodeNv12(const TensorView& picture, YuvMatrix matrix);

}  // namespace triga::samples
