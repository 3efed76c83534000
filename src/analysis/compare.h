#pragma once

#include "analysis/difference.h"
#include "base/function_ref.h"
#include "runtime/session.h"

namespace triga {

/// One side of a comparison.
struct Contender {
  const Model& model;
  /// Opens a session on a variant of `model`, without rewriting its graph.
  FunctionRef<std::unique_ptr<Session>(Model)> open;
};

/// A layer's result, or an output of the model, beside the baseline's.
struct ComparedTensor {
  std::string name;           ///< The tensor's, in the user's model. A layer's may be empty.
  std::vector<Origin> nodes;  ///< The user's nodes that the layer stands for, the main one first.
  std::string device;         ///< Where the layer ran.
  Shape shape;
  Difference difference;
};

struct Comparison {
  /// The first of `tensors` that is further than `tolerance` from the baseline, or null.
  static const ComparedTensor* FirstWrong(const std::vector<ComparedTensor>& tensors, double tolerance);

  /// In the order in which they run. Errors build up from one to the next, as they do in use.
  std::vector<ComparedTensor> layers;
  /// From a run of the model as it is. Exposing the layers keeps a driver from fusing them, so a fault in a fused
  /// kernel shows only here.
  std::vector<ComparedTensor> outputs;
};

/// Runs both sides on `inputs`. If they have the very same Model, every layer is compared; otherwise those whose
/// results have the same name and shape in both, as in a quantized model and its float original. A body of an If or a
/// Loop counts as one layer. Throws kInvalidArgument if the baseline lacks an input or an output of the subject,
/// and kDevice if a device fails.
Comparison CompareLayers(const Contender& subject, const Contender& baseline, std::span<const TensorView> inputs);

/// The relative difference that rounding alone seldom exceeds, given the least precise type that `subject` computes in.
double UsualTolerance(const Model& subject, const Model& baseline, const Drivers& drivers, bool allow_fp16);

}  // namespace triga
