#pragma once

#include "bridges/onnxruntime/values.h"

// Reading ONNX Runtime's graph, and writing parts of it as ONNX files.
namespace triga::bridge {

struct HostNode {
  const ort::Node* handle = nullptr;
  std::string type;
  std::string name;
  HostValues reads;  ///< Without omitted operands, and with what its bodies capture.
  HostValues writes;
  std::string message;  ///< The node as an ONNX file holds it.
  std::string refusal;  ///< Why it cannot be handed over, if it cannot.
};

using HostNodes = std::vector<const HostNode*>;

/// What the initializers that a run may override become.
enum class Defaults : uint8_t { kConstants, kInputs };

/// Valid during the call in which ONNX Runtime shows the graph.
class HostGraph {
 public:
  HostGraph(ort::Api api, const ort::Graph* graph);

  /// In an order in which they can run.
  const std::vector<HostNode>& nodes() const { return nodes_; }
  /// Those without a refusal.
  HostNodes Writable() const;

  /// An ONNX file of some of the nodes. Its inputs are what they read from outside, and its outputs are `outputs` or,
  /// without those, the results that none of them reads.
  std::string Write(const HostNodes& nodes, const std::optional<HostValues>& outputs = {},
                    Defaults defaults = Defaults::kConstants) const;

 private:
  ort::Api api_;
  const ort::Graph* graph_;
  std::vector<HostNode> nodes_;
};

/// An ONNX file without nodes.
std::string EmptyModel();

}  // namespace triga::bridge
