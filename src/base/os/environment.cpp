#include "base/os/environment.h"

#include <cstdlib>

namespace triga::os {

std::string TrustedEnvironment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace triga::os
