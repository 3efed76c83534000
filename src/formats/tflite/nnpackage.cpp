#include <nlohmann/json.hpp>

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "formats/tflite/reader.h"

namespace triga::tflite {

bool IsNnpackage(const std::string& folder) { return os::IsFolder(folder + "/metadata"); }

std::string NnpackageModel(const std::string& folder) {
  if (!IsNnpackage(folder)) {
    InvalidArgument("this is a folder, and no nnpackage: it has no metadata/MANIFEST. Name the model's file");
  }
  const Blob file = os::MapFile(folder + "/metadata/MANIFEST");
  std::string name;
  try {
    const nlohmann::json manifest = nlohmann::json::parse(AsText(file.bytes()));
    if (manifest.contains("model-connect") && !manifest.at("model-connect").empty()) {
      Unsupported("an nnpackage that connects several models is not supported; open each model's file");
    }
    name = manifest.at("models").at(0).get<std::string>();
  } catch (const nlohmann::json::exception& error) {
    InvalidModel("metadata/MANIFEST names no model: {}", error.what());
  }
  if (name.starts_with('/') || ("/" + name + "/").find("/../") != std::string::npos) {
    InvalidModel("metadata/MANIFEST names \"{}\", which is outside the package", name);
  }
  return folder + "/" + name;
}

}  // namespace triga::tflite
