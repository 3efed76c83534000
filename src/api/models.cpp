#include "api/models.h"

#include <filesystem>

#include "base/error.h"
#include "base/os/file.h"
#include "formats/package/package.h"

#if TRIGA_HAS_onnx
#include "formats/onnx/reader.h"
#endif

namespace triga {
namespace {

LoadedModel ReadPackage(const Blob& file) {
  package::Package package = package::Read(file);
  return {.model = std::move(package.model),
          .format = "package",
          .optimized = true,
          .digest = fmt::format("{:016x}", package.digest)};
}

/// `folder` is where the model may keep other files; empty if nowhere.
LoadedModel Read(const Blob& file, [[maybe_unused]] const std::string& folder, const LoadOptions& options) {
  if (!options.signature.empty()) InvalidArgument("a signature can be chosen only in a TFLite or Circle model");
  if (package::IsPackage(file.bytes())) return ReadPackage(file);
#if TRIGA_HAS_onnx
  return {.model = onnx::Read(file, folder, options.custom_ops), .format = "onnx"};
#else
  Unsupported("not a Triga package, and this build reads nothing else; make one on a PC with `triga compile`");
#endif
}

}  // namespace

LoadedModel LoadModel(const std::string& path, const LoadOptions& options) {
  const Blob file = os::MapFile(path);
  const std::string folder = std::filesystem::path(path).parent_path();
  try {
    return Read(file, folder.empty() ? "." : folder, options);
  } catch (const Error& error) {
    throw error.At(path);
  }
}

LoadedModel LoadModel(const Blob& bytes, const LoadOptions& options) { return Read(bytes, "", options); }

}  // namespace triga
