#include "base/error.h"

namespace triga {

Error Error::At(std::string_view place) const { return {code_, fmt::format("{}: {}", place, what())}; }

void ThrowError(ErrorCode code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

}  // namespace triga
