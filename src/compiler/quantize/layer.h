#pragma once

#include <optional>

#include "ir/graph.h"
#include "ir/ops/elementwise.h"

namespace triga::quantize {

/// A convolution or matrix product of a float32 activation with constant float32 weights, seen as a map from the
/// channels on its input's last axis to those on its output's.
class WeightedLayer {
 public:
  enum Operand : uint8_t { kInput, kWeights, kBias };

  /// Absent for any other node.
  static std::optional<WeightedLayer> Of(const Graph& graph, const Node& node);

  int64_t inputs() const { return rows_are_outputs_ ? columns_ * groups_ : rows_; }
  int64_t outputs() const { return rows_are_outputs_ ? rows_ : columns_ * groups_; }
  /// Whether each output comes from one input, and has a scale of its own.
  bool depthwise() const { return rows_are_outputs_ && columns_ == 1; }
  /// The axis of the weights that has the outputs; kNone in a grouped transposed convolution.
  int output_axis() const { return rows_are_outputs_ ? 0 : groups_ == 1 ? 1 : kNone; }
  const Function& activation() const { return activation_; }

  /// Calls visit(index among the weights, input channel, output channel) for each weight.
  void ForEachWeight(const auto& visit) const {
    for (int64_t row = 0, index = 0; row < rows_; ++row) {
      const int64_t first = row / (rows_ / groups_) * columns_;
      for (int64_t column = first; column < first + columns_; ++column) {
        for (int64_t tap = 0; tap < taps_; ++tap) {
          visit(index++, rows_are_outputs_ ? column : row, rows_are_outputs_ ? row : column);
        }
      }
    }
  }

  /// For each output channel, the largest magnitude among its weights.
  std::vector<float> LargestByOutput(std::span<const float> weights) const;

 private:
  WeightedLayer(const Shape& weights, int64_t groups, bool rows_are_outputs, const Function& activation);

  int64_t rows_;
  int64_t columns_;
  int64_t taps_;
  int64_t groups_;
  bool rows_are_outputs_;
  Function activation_;
};

}  // namespace triga::quantize
