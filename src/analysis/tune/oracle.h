#pragma once

#include "runtime/request.h"

namespace triga {

/// A node that a device gets wrong.
struct WrongNode {
  NodeId node = kNone;
  std::string reason;
};

/// Every tensor of one trusted run of a model, against which devices are checked.
class Oracle {
 public:
  Oracle(const Model& model, std::shared_ptr<const Driver> driver, const SessionOptions& options,
         std::span<const TensorView> inputs);

  /// The model's graph with the shapes of that run.
  const Graph& graph() const { return graph_; }

  /// Why a run's outputs are wrong, or an empty string.
  std::string JudgeOutputs(std::span<const TensorView> outputs, double tolerance) const;

  /// Runs each of `nodes` on its own, on the trusted operands, so that one fault neither hides nor causes another.
  /// `drivers` are the device and then the CPU.
  std::vector<WrongNode> FindWrongNodes(const Drivers& drivers, std::span<const NodeId> nodes, double tolerance,
                                        const Cancellation& deadline) const;

 private:
  std::string Judge(TensorView actual, TensorId id, double tolerance) const;

  Graph graph_;
  SessionOptions options_;
  std::vector<Array> values_;  ///< By TensorId; nothing for a constant.
};

}  // namespace triga
