#pragma once

#include <string_view>

#include "base/error.h"
#include "base/letter_case.h"

namespace triga::package {

/// Throws kInvalidArgument if a package at `path` would pass for another kind of file, or replace one.
inline void CheckName(std::string_view path) {
  for (const char* extension :
       {".onnx", ".tflite", ".circle", ".rknn", ".npy", ".pb", ".raw", ".jpg", ".jpeg", ".png", ".txt", ".json"}) {
    if (LowerCase(path).ends_with(extension)) {
      InvalidArgument("{}: a package is no {} file; end its name in .triga", path, extension);
    }
  }
}

}  // namespace triga::package
