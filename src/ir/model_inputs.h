#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"

namespace triga {

/// With an input's name after it, the key of the metadata that says which frames it takes: "rgb", "bgr strided",
/// "nv12", or with a YuvMatrix other than the default, "nv12 Bt709". Only an input with preprocessing has one.
inline constexpr std::string_view kFrameKey = "triga.frame.";

/// Throws kInvalidArgument, listing the names that there are.
size_t InputIndex(const Model& model, std::string_view name);

/// Throws kInvalidArgument unless `shape` is known, and agrees with the input's known lengths.
void RequireFittingShape(const Model& model, std::string_view name, const Shape& shape);

/// Gives an input's unknown lengths the values of `shape`, which must fit.
/// The shapes of other tensors are left as they were.
void FixInputShape(Model& model, std::string_view name, const Shape& shape);

}  // namespace triga
