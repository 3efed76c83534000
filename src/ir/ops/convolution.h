#pragma once

#include "ir/ops/elementwise.h"
#include "ir/ops/window.h"

namespace triga {

/// (x [N, spatial..., C], weights [O, C / groups, kernel...], bias [O]?) -> activation(x * weights + bias),
/// as [N, spatial..., O].
struct Conv {
  static constexpr OpTraits kTraits{.name = "Conv", .required_inputs = 2, .most_inputs = 3};
  void Fields(auto& field) {
    window.Fields(field);
    field("groups", groups);
    activation.Fields(field);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Window window;
  int64_t groups = 1;
  Function activation;
};

/// (x [N, spatial..., C], weights [C, O / groups, kernel...], bias [O]?) -> [N, spatial..., O].
///
/// Input i adds to output i * stride + k * dilation - before. Pads crop the output, or lengthen it where negative.
/// Same padding makes the output the input times the stride.
struct ConvTranspose {
  static constexpr OpTraits kTraits{.name = "ConvTranspose", .required_inputs = 2, .most_inputs = 3};
  void Fields(auto& field) {
    window.Fields(field);
    field("groups", groups);
    activation.Fields(field);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  /// Like Window::Along, with `input` and `output` those of this operator.
  WindowAxis Along(int axis, int64_t input) const;

  Window window;
  int64_t groups = 1;
  Function activation;
};

/// (x, weights, x_zero?, weights_zero?) -> the exact int32 sums of Conv(x - x_zero, weights - weights_zero).
/// The operands are plain 8-bit integers. x_zero has one element, and weights_zero one or O.
struct IntegerConv {
  static constexpr OpTraits kTraits{
      .name = "IntegerConv", .required_inputs = 2, .most_inputs = 4, .reads = Reads::kStorage};
  void Fields(auto& field) {
    window.Fields(field);
    field("groups", groups);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Window window;
  int64_t groups = 1;
};

}  // namespace triga
