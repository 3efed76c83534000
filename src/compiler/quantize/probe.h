#pragma once

#include "compiler/quantize/quantize.h"
#include "runtime/request.h"

namespace triga::quantize {

/// Runs a version of a model's graph, and shows some of its inner tensors.
class Probe {
 public:
  /// Valid until the next run.
  struct Results {
    std::span<const TensorView> outputs;
    std::span<const TensorView> taps;
  };

  /// `graph` has the inputs and outputs of `model`.
  Probe(const Model& model, Graph graph, std::span<const TensorId> taps, const Host& host);

  Results Run(std::span<const TensorView> inputs);

 private:
  size_t outputs_;
  Session session_;
  Request request_;
};

}  // namespace triga::quantize
