#pragma once

#include "base/function_ref.h"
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
  /// `inputs` must outlive it.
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

  /// The same for a device that runs only the tapped regions of the package of `model`. It runs them once, and each
  /// node is judged by what the trusted driver makes of the operands that the device gave it.
  std::vector<WrongNode> FindWrongNodesByTaps(const Model& model, const Drivers& drivers, std::vector<NodeId> nodes,
                                              double tolerance, const Cancellation& deadline) const;

 private:
  using Values = std::vector<TensorView>;  ///< By TensorId.

  Values TrustedValues() const;
  std::string Judge(TensorView actual, TensorView expected, TensorId id, double tolerance) const;
  /// Has the first of `drivers` run each node on `operands`, and asks `judge` about each result.
  std::vector<WrongNode> JudgeApart(const Drivers& drivers, SessionOptions options, std::span<const NodeId> nodes,
                                    const Values& operands, const Cancellation& deadline,
                                    FunctionRef<std::string(TensorId, const TensorView&)> judge) const;

  Graph graph_;
  std::shared_ptr<const Driver> driver_;
  SessionOptions options_;
  std::span<const TensorView> inputs_;
  std::vector<Array> values_;  ///< By TensorId; nothing for a constant.
};

}  // namespace triga
