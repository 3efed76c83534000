#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace triga {

enum class ErrorCode : uint8_t {
  kInvalidArgument,  ///< The caller's input, option or request is wrong.
  kInvalidModel,     ///< The model or package is malformed or contradicts itself.
  kUnsupported,      ///< Valid, but not something that this build or device can do.
  kFile,             ///< A file cannot be read or written.
  kLimit,            ///< Past one of base/limits.h, or out of memory.
  kDevice,           ///< A driver or its device failed; another device may succeed.
  kCancelled,        ///< The caller cancelled the run, or its deadline passed.
  kInternal,         ///< A fault in Triga.
};

/// The one exception type inside Triga. Its message says what was found and, where it can, what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

  /// The same error with "`place`: " in front. Whoever knows the file or node adds its name, once.
  Error At(std::string_view place) const;

 private:
  ErrorCode code_;
};

[[noreturn]] void ThrowError(ErrorCode code, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void Fail(ErrorCode code, fmt::format_string<const Args&...> format, const Args&... arguments) {
  ThrowError(code, format, fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void InvalidArgument(fmt::format_string<const Args&...> format, const Args&... arguments) {
  ThrowError(ErrorCode::kInvalidArgument, format, fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void InvalidModel(fmt::format_string<const Args&...> format, const Args&... arguments) {
  ThrowError(ErrorCode::kInvalidModel, format, fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void Unsupported(fmt::format_string<const Args&...> format, const Args&... arguments) {
  ThrowError(ErrorCode::kUnsupported, format, fmt::make_format_args(arguments...));
}

}  // namespace triga
