#include "base/os/descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace triga::os {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void FailWithErrno(std::string_view action, std::string_view subject) {
  Fail(ErrorCode::kFile, "cannot {} {}: {}", action, subject, std::generic_category().message(errno));
}

}  // namespace triga::os
