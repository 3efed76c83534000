#pragma once

#include <memory>

#include "base/blob.h"
#include "drivers/provider/libraries.h"
#include "foreign/onnxruntime/model.h"

namespace triga::provider {

/// ONNX Runtime with one device of a vendor's plug-in, and never with its own CPU kernels. Safe to share between
/// threads. Failures are kDevice errors in the vendor's words.
class Stack {
 public:
  /// Takes the `index`-th of the plug-in's devices of that kind. Errors give the remedy.
  Stack(const Settings& settings, ort::HardwareKind kind, size_t index);

  /// The releases of the plug-in and of ONNX Runtime.
  const std::string& version() const { return version_; }
  /// What the plug-in says of the device under that key, or nothing.
  std::string Property(const std::string& key) const;

  /// An ONNX model whose nodes hold the vendor's binaries, from an ordinary one of which the vendor takes every node.
  std::string Compile(const std::string& onnx, const Options& options) const;

  /// Opens what Compile gave.
  std::shared_ptr<const ort::Model> Load(Bytes compiled, const Options& options) const;

 private:
  struct Runtime;

  static Runtime& OpenRuntime(const std::string& path);
  ort::Owned<ort::SessionOptions> SessionOptionsFor(const Options& options) const;

  Libraries libraries_;
  Runtime* runtime_ = nullptr;
  const ort::ProviderDevice* device_ = nullptr;
  std::string version_;
};

}  // namespace triga::provider
