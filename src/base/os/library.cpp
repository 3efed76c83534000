#include "base/os/library.h"

#include <dlfcn.h>
#include <link.h>

#include "base/error.h"

namespace triga::os {

Library::Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) Fail(ErrorCode::kFile, "cannot load {}", dlerror());
}

std::string Library::Path() const {
  const link_map* object = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &object) != 0) Fail(ErrorCode::kFile, "cannot locate a library: {}", dlerror());
  return object->l_name;
}

void* Library::Address(const char* name) const { return dlsym(handle_, name); }

}  // namespace triga::os
