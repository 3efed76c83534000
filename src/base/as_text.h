#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace triga {

/// The same memory, as characters.
inline std::string_view AsText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace triga
