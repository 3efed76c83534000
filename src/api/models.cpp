#include "api/models.h"

#include <filesystem>

#include "api/foreign_formats.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "device/cache.h"
#include "formats/package/package.h"

#if TRIGA_WITH_COMPILER
#include "formats/onnx/reader.h"
#include "formats/tflite/reader.h"
#endif

namespace triga {
namespace {

/// Where a model came from. Both are empty if from memory.
struct Source {
  std::string path;
  std::string identity;
};

/// Verifies the whole file the first time that it is seen, and notes that in the cache. So an altered package is
/// refused even by a warm start, which would never read the altered weight.
void VerifyOnce(const package::Package& package, const Source& source) {
  const Cache cache = source.path.empty() ? Cache() : Cache::OfUser();
  const std::string key = fmt::format("verified {:016x} {}", package.digest, source.identity);
  if (cache.Find(key)) return;
  package::Verify(package);
  cache.Store(key, {});
}

LoadedModel ReadPackage(const Blob& file, const Source& source) {
  package::Package package = package::Read(file);
  VerifyOnce(package, source);
  return {.model = std::move(package.model),
          .format = "package",
          .optimized = true,
          .digest = fmt::format("{:016x}", package.digest),
          .extras = std::move(package.extras)};
}

LoadedModel Read(const Blob& file, const Source& source, const LoadOptions& options) {
#if TRIGA_WITH_COMPILER
  if (const std::string_view format = tflite::FormatOf(file.bytes()); !format.empty()) {
    return {.model = tflite::Read(file, options.signature, options.custom_ops), .format = std::string(format)};
  }
#endif
  if (!options.signature.empty()) InvalidArgument("a signature can be chosen only in a TFLite or Circle model");
  if (package::IsPackage(file.bytes())) return ReadPackage(file, source);
  try {
#if TRIGA_WITH_COMPILER
    // ONNX files have no mark of their own, so whatever is left is tried as one.
    const std::string folder = std::filesystem::path(source.path).parent_path();
    const std::string data_folder = folder.empty() && !source.path.empty() ? "." : folder;
    return {.model = onnx::Read(file, data_folder, options.custom_ops), .format = "onnx"};
#else
    Unsupported("not a Triga package, and this build reads nothing else; make one on a PC with `triga compile`");
#endif
  } catch (const Error&) {
    if (source.path.ends_with(".triga")) return ReadPackage(file, source);  // Which says what is wrong with it.
    RefuseForeignFile(source.path, file.bytes());
    throw;
  }
}

/// The file that a path stands for: itself, or the model of an nnpackage folder.
std::string ModelFile(const std::string& path) {
#if TRIGA_WITH_COMPILER
  if (!os::IsFolder(path)) return path;
  try {
    if (!tflite::IsNnpackage(path)) RefuseForeignFolder(path);
    return tflite::NnpackageModel(path);
  } catch (const Error& error) {
    throw error.At(path);
  }
#else
  return path;
#endif
}

}  // namespace

LoadedModel LoadModel(const std::string& path, const LoadOptions& options) {
  const std::string file_path = ModelFile(path);
  const Source source{file_path, os::FileIdentity(file_path)};
  const Blob file = os::MapFile(file_path);
  try {
    return Read(file, source, options);
  } catch (const Error& error) {
    throw error.At(file_path);
  }
}

LoadedModel LoadModel(const Blob& bytes, const LoadOptions& options) { return Read(bytes, {}, options); }

}  // namespace triga
