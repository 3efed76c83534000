#include "base/error.h"

namespace triga {

Error Error::At(std::string_view place) const {
  // Where a cancellation happens to land is chance, and no place is at fault.
  if (code_ == ErrorCode::kCancelled) return *this;
  return {code_, fmt::format("{}: {}", place, what())};
}

void ThrowError(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

}  // namespace triga
