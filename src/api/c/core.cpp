#include "triga/core.h"

#include "base/log.h"
#include "base/version.h"
#include "ir/dtype.h"

namespace {

bool IsDType(triga_dtype dtype) { return dtype >= TRIGA_FLOAT32 && dtype <= TRIGA_BOOL; }

}  // namespace

const char* triga_version(void) { return triga::Version(); }

void triga_set_log_callback(triga_log_callback callback, void* user_data) {
  const auto forward = [=](triga::LogLevel level, const std::string& message) {
    callback(user_data, level == triga::LogLevel::kInfo ? TRIGA_LOG_INFO : TRIGA_LOG_WARNING, message.c_str());
  };
  triga::SetLogSink(callback != nullptr ? triga::LogSink(forward) : nullptr);
}

// The names are literals, so each ends with a zero.
const char* triga_dtype_name(triga_dtype dtype) {
  return IsDType(dtype) ? ToString(static_cast<triga::DType>(dtype)).data() : nullptr;
}

size_t triga_dtype_size(triga_dtype dtype) { return IsDType(dtype) ? SizeOf(static_cast<triga::DType>(dtype)) : 0; }
