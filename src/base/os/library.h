#pragma once

#include <string>

namespace triga::os {

/// A shared library opened at run time. It is never unloaded: vendors' libraries leave threads and handlers behind.
class Library {
 public:
  /// Throws kFile with the loader's reason.
  explicit Library(const std::string& path);

  /// The function of that name, or null.
  template <class Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Address(name));
  }

  /// The file that the loader chose.
  std::string Path() const;

 private:
  void* Address(const char* name) const;

  void* handle_;
};

}  // namespace triga::os
