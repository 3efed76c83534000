#pragma once

#include <string>

#include "formats/package/package.h"
#include "ir/model.h"
#include "ir/ops/custom.h"

// The model formats of this build.
namespace triga {

struct LoadOptions {
  const CustomOpCatalog* custom_ops = nullptr;
  std::string signature;  ///< Which entry point of a model that has several; empty for the first.
};

struct LoadedModel {
  Model model;
  std::string format;      ///< "onnx", "tflite", "circle" or "package".
  bool optimized = false;  ///< Whether the graph has been through Optimize, as a package's has.
  /// Names the graph and its weights without reading them. Only a package has one. Clear it if you change the graph.
  std::string digest;
  std::vector<package::Extra> extras;
};

/// Reads a model of any format, which its contents tell. Errors begin with the path.
LoadedModel LoadModel(const std::string& path, const LoadOptions& options = {});

/// The same from memory, where a model cannot refer to other files. Weights stay in `bytes`.
LoadedModel LoadModel(const Blob& bytes, const LoadOptions& options = {});

}  // namespace triga
