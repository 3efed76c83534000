#include "base/os/library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace triga::os {

Library::Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) Fail(ErrorCode::kFile, "cannot load {}", dlerror());
}

void* Library::Address(const char* name) const { return dlsym(handle_, name); }

}  // namespace triga::os
