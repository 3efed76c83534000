#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>

namespace triga {

enum class LogLevel : uint8_t { kInfo, kWarning };

using LogSink = std::function<void(LogLevel, const std::string&)>;

/// Where the whole process's messages go, from any thread. Without a sink the library is silent.
void SetLogSink(LogSink sink);

void WriteLog(LogLevel level, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
void Log(LogLevel level, fmt::format_string<const Args&...> format, const Args&... arguments) {
  WriteLog(level, format, fmt::make_format_args(arguments...));
}

}  // namespace triga
