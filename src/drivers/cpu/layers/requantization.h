#pragma once

#include "drivers/cpu/lowering.h"

namespace triga::cpu {

/// What turns the exact sums of a quantized convolution or product into its output: sums * scales + offsets.
class Requantization {
 public:
  /// For `channels` of the node's output, padded with zeros to `padded`.
  Requantization(Lowering& lowering, const Node& node, Interval channels, int64_t padded);

  /// Whether the kernel must write floats, for Finish to activate and then quantize.
  bool through_floats() const { return through_floats_; }
  /// Of what the kernel writes.
  Encoding encoding() const { return through_floats_ ? Encoding{} : output_; }
  size_t output_size() const { return SizeOf(output_.dtype); }
  const float* scales() const { return scales_; }
  const float* offsets() const { return offsets_; }
  Bounds bounds() const { return BoundsOf(activation_, encoding()); }

  /// Takes floats that a kernel has scaled and clamped. Unless through_floats, the output must be of 8 bits.
  void Finish(Rows<float> values, Rows<void> out, Extent extent) const;

 private:
  const Kernels& kernels_;
  Encoding output_;
  Function activation_;
  bool through_floats_;
  const float* scales_;
  const float* offsets_;
};

/// The activation of a Conv, ConvTranspose or MatMul; otherwise none.
Function ActivationOf(const Node& node);

/// The zero point of the node's weights for each of `channels` of its output.
std::vector<int32_t> WeightZeroPoints(const Graph& graph, const Node& node, Interval channels);

}  // namespace triga::cpu
