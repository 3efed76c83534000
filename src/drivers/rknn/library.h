#pragma once

#include <mutex>
#include <shared_mutex>
#include <string>

#include "drivers/rknn/abi.h"

namespace triga::rknn {

/// Rockchip's librknnrt.so, loaded. Safe to share between threads.
///
/// Allocating or freeing while any context runs is reported to fail submissions and even to panic the kernel. So every
/// call goes through Use or Change, and a Change happens alone.
class Library {
 public:
  /// Throws kDevice, with the remedy, if it is missing or too old. Calls nothing of it.
  explicit Library(const std::string& path);

  /// As "2.3.2"; empty if the file does not say.
  const std::string& version() const { return version_; }

  /// `library.Use(&abi::Functions::run, handle, nullptr)`
  template <class Function, class... Arguments>
  auto Use(Function abi::Functions::* function, Arguments... arguments) const {
    std::unique_lock turn(turnstile_);
    const std::shared_lock lock(calls_);
    turn.unlock();
    return (functions_.*function)(arguments...);
  }

  template <class Function, class... Arguments>
  auto Change(Function abi::Functions::* function, Arguments... arguments) const {
    const std::lock_guard turn(turnstile_);
    const std::lock_guard lock(calls_);
    return (functions_.*function)(arguments...);
  }

 private:
  abi::Functions functions_;
  std::string version_;
  mutable std::mutex turnstile_;  ///< Keeps runs that overlap from shutting a Change out for ever.
  mutable std::shared_mutex calls_;
};

/// Completes "install ...".
inline constexpr std::string_view kWhereToGetLibrary =
    "librknnrt.so from github.com/airockchip/rknn-toolkit2 (rknpu2/runtime) in /usr/lib, or name it with the option "
    "rknn.library";

/// The library's status in words.
std::string_view Explain(int status);

/// Throws kDevice, as "librknnrt.so could not `action`: ...", unless `status` is success.
void Check(int status, std::string_view action);

/// A name or a version that the library has written into an array.
template <size_t kBytes>
std::string_view TextIn(const char (&text)[kBytes]) {
  const std::string_view all(text, kBytes);
  return all.substr(0, all.find('\0'));
}

}  // namespace triga::rknn
