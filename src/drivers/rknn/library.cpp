#include "drivers/rknn/library.h"

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/os/library.h"
#include "drivers/rknn/release.h"

namespace triga::rknn {
namespace {

constexpr std::string_view kOldestLibrary = "2.0.0";

/// Asking the library needs a context, and making one can crash an old library.
std::string VersionInFile(const std::string& path) {
  constexpr std::string_view kMarker = "librknnrt version: ";
  const Blob file = os::MapFile(path);
  const std::string_view text = AsText(file.bytes());
  for (size_t found = text.find(kMarker); found != text.npos; found = text.find(kMarker, found + 1)) {
    const std::string_view rest = text.substr(found + kMarker.size());
    const std::string_view version = rest.substr(0, rest.find_first_not_of("0123456789.ab"));
    if (ParseRelease(version) != Release{}) return std::string(version);
  }
  return {};
}

}  // namespace

Library::Library(const std::string& path) try {
  const os::Library library(path);
  const std::string file = library.Path();
  version_ = VersionInFile(file);
  if (!version_.empty() && ParseRelease(version_) < ParseRelease(kOldestLibrary)) {
    Unsupported("{} is version {}, and {} or later is needed", file, version_, kOldestLibrary);
  }
#define TRIGA_FIND(name, ...)                                                                      \
  functions_.name = library.Find<std::remove_pointer_t<decltype(functions_.name)>>("rknn_" #name); \
  if (functions_.name == nullptr) Unsupported("{} lacks rknn_" #name ", so it is too old or another library", file);
  TRIGA_RKNN_FUNCTIONS(TRIGA_FIND)
#undef TRIGA_FIND
} catch (const Error& error) {
  Fail(ErrorCode::kDevice, "{}; install {}", error.what(), kWhereToGetLibrary);
}

std::string_view Explain(int status) {
  switch (status) {
    case abi::kTimeout:
      return "the NPU timed out";
    case abi::kDeviceUnavailable:
      return "the NPU is not available";
    case abi::kOutOfMemory:
      return "it is out of memory";
    case abi::kInvalidParameter:
      return "a parameter is invalid";
    case abi::kInvalidModel:
      return "the model is invalid, or newer than the library";
    case abi::kInvalidContext:
      return "the context is invalid";
    case abi::kInvalidInput:
      return "an input is invalid";
    case abi::kInvalidOutput:
      return "an output is invalid";
    case abi::kDeviceMismatch:
      return "it does not suit the kernel's driver";
    case abi::kChipMismatch:
      return "the model is for another chip";
    default:
      return "it prints the cause if RKNN_LOG_LEVEL=3 is set";
  }
}

void Check(int status, std::string_view action) {
  if (status == abi::kSuccess) return;
  Fail(ErrorCode::kDevice, "librknnrt.so could not {} (status {}: {})", action, status, Explain(status));
}

}  // namespace triga::rknn
