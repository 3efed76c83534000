#pragma once

#include <string_view>

namespace triga {

/// Ends the name of a tensor that is the user's tensor with each channel, on the last axis, times a positive gain.
inline constexpr std::string_view kEqualizedSuffix = " (equalized)";

}  // namespace triga
