#include "base/log.h"

#include <mutex>

namespace triga {
namespace {

std::mutex sink_mutex;
LogSink current_sink;

LogSink CurrentSink() {
  const std::lock_guard lock(sink_mutex);
  return current_sink;
}

}  // namespace

void SetLogSink(LogSink sink) {
  const std::lock_guard lock(sink_mutex);
  current_sink.swap(sink);
}

void WriteLog(LogLevel level, fmt::string_view format, fmt::format_args arguments) {
  if (const LogSink sink = CurrentSink()) sink(level, fmt::vformat(format, arguments));
}

}  // namespace triga
