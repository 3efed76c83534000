#pragma once

#include <string_view>

namespace triga {

/// "opencl" for "opencl:1".
inline std::string_view DriverOf(std::string_view device) { return device.substr(0, device.find(':')); }

}  // namespace triga
