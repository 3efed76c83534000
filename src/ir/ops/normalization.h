#pragma once

#include "ir/op.h"

namespace triga {

/// (x) -> exp(x) / sum(exp(x)) along `axis`, or the logarithm of that.
struct Softmax {
  static constexpr OpTraits kTraits{.name = "Softmax"};
  void Fields(auto& field) {
    field("axis", axis);
    field("log", log);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = -1;
  bool log = false;
};

/// (x, scale?, bias?) -> d / sqrt(mean(d * d) + epsilon) * scale + bias, with means over `axes`.
/// d is x - mean(x) for layer, instance and group norms, and x itself for RMS norm. Scale and bias broadcast to x.
struct Normalize {
  static constexpr OpTraits kTraits{.name = "Normalize", .most_inputs = 3};
  void Fields(auto& field) {
    field("axes", axes);
    field("epsilon", epsilon);
    field("subtract_mean", subtract_mean);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Ints axes;
  float epsilon = 1e-5f;
  bool subtract_mean = true;
};

}  // namespace triga
