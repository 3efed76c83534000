#pragma once

#include <string_view>

#include "base/error.h"

namespace triga::onnx {

/// Throws kInvalidModel, naming `what`, for the text that Git leaves in place of a large file that it has not fetched.
inline void RefuseGitLfsPointer(std::string_view bytes, std::string_view what = "the file") {
  constexpr size_t kByteOrderMark = 3;
  if (bytes.substr(0, 64).find("version https://git-lfs") <= kByteOrderMark) {
    InvalidModel("{} is a Git LFS pointer, not the data itself; run \"git lfs pull\" to fetch that", what);
  }
}

}  // namespace triga::onnx
