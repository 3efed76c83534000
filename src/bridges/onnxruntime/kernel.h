#pragma once

#include "bridges/common/part.h"
#include "bridges/onnxruntime/graph.h"

namespace triga::bridge {

/// Runs the nodes that one fused node replaces.
///
/// Many exporters list the weights among a graph's inputs, so that a run may override them. Hardly any does, and
/// weights that cannot be packed are ten times as slow, so they count as constants in each run that leaves them as they
/// are.
class FusedKernel : public ort::FusedKernel {
 public:
  FusedKernel(ort::Api api, const ort::Graph* nodes, const ort::Node* fused, Settings settings);

 private:
  class Call;

  struct Opened {
    Opened(std::string_view model, const FusedKernel& kernel);

    Part part;
    std::vector<size_t> operands;  ///< For each of the part's inputs, its place among the fused node's.
  };

  struct Default {
    size_t operand;
    std::vector<int64_t> shape;
    std::string bytes;
  };

  void KeepDefaults(const HostGraph& graph);
  Opened& OpenedFor(ort::KernelContext* context);

  ort::Api api_;
  Settings settings_;
  std::map<std::string, size_t> operands_;
  std::map<std::string, Default> defaults_;
  std::optional<Opened> usual_;
  std::string overridable_model_;  ///< Takes the defaults as inputs, and is opened when a run first overrides one.
  std::optional<Opened> overridable_;
  std::mutex mutex_;
};

}  // namespace triga::bridge
