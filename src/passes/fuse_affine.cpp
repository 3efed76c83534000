#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// Weights seen as [groups, outer, channels of one group, inner], where the channels are those of the output.
struct ChannelLayout {
  int64_t groups = 1;
  int64_t outer = 1;
  int64_t channels = 1;
  int64_t inner = 1;
};

// Nothing unless the node is linear in its weights, and has one output channel for each element of its bias.
std::optional<ChannelLayout> LayoutOf(const Rewriter& rewriter, const Node& node) {
  if (!IsWeight(rewriter, node.input(1)) || !ComputesInFloat(rewriter, node, 3)) return {};
  const Shape& shape = rewriter[node.inputs[1]].shape;
  if (shape.rank() < 2 || shape.elements() == 0) return {};
  if (const auto* conv = node.op.As<Conv>(); conv && conv->activation.identity()) {
    return ChannelLayout{.channels = shape[0], .inner = shape.Product(1, shape.rank())};
  }
  if (const auto* conv = node.op.As<ConvTranspose>(); conv && conv->activation.identity()) {
    return ChannelLayout{conv->groups, shape[0] / conv->groups, shape[1], shape.Product(2, shape.rank())};
  }
  const auto* product = node.op.As<MatMul>();
  if (!product || !product->activation.identity() || shape.rank() != 2) return {};
  if (product->transpose_b) return ChannelLayout{.channels = shape[0], .inner = shape[1]};
  return ChannelLayout{.outer = shape[0], .channels = shape[1]};
}

Blob ScaledWeights(const Blob& weights, const ChannelLayout& layout, const std::vector<float>& factors) {
  AlignedBytes result(weights.size());
  // Weights in a mapped file are seldom aligned.
  std::memcpy(result.data(), weights.bytes().data(), weights.size());
  weights.Evict();
  auto* value = reinterpret_cast<float*>(result.data());
  for (int64_t row = 0; row < layout.groups * layout.outer; ++row) {
    for (const float factor : std::span(factors).subspan(row / layout.outer * layout.channels, layout.channels)) {
      for (int64_t index = 0; index < layout.inner; ++index) *value++ *= factor;
    }
  }
  return Blob(std::move(result));
}

TensorId FloatVector(Rewriter& rewriter, const std::vector<float>& values) {
  return rewriter.AddTensor({.shape = {std::ssize(values)}, .data = Blob::Copy(std::as_bytes(std::span(values)))});
}

// One value for each channel, from a constant that may have a single one; zeros for kNone.
std::vector<float> ChannelValues(const Rewriter& rewriter, TensorId id, int64_t channels) {
  std::vector<float> values = id == kNone ? std::vector<float>{0} : ToFloats(rewriter[id].view());
  values.resize(channels, values[0]);
  return values;
}

// The operands of `linear` that give its result combined with `operand`, which has a value for each channel.
std::optional<std::vector<TensorId>> FusedOperands(Rewriter& rewriter, const Node& linear, const ChannelLayout& layout,
                                                   BinaryKind kind, TensorId operand) {
  const int64_t channels = layout.groups * layout.channels;
  std::vector<TensorId> inputs = {linear.inputs[0], linear.inputs[1], linear.input(2)};
  if (kind == BinaryKind::kAdd && inputs[2] == kNone && rewriter[operand].shape == Shape{channels}) {
    inputs[2] = operand;
    return inputs;
  }
  if (!rewriter.IsConstant(operand) || (inputs[2] != kNone && !rewriter.IsConstant(inputs[2]))) return {};
  std::vector<float> values = ChannelValues(rewriter, operand, channels);
  std::vector<float> bias = ChannelValues(rewriter, inputs[2], channels);
  for (float& value : values) value = kind == BinaryKind::kDiv ? 1 / value : kind == BinaryKind::kSub ? -value : value;
  if (!std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); })) return {};

  const bool adds = kind == BinaryKind::kAdd || kind == BinaryKind::kSub;
  for (int64_t index = 0; index < channels; ++index)
    bias[index] = adds ? bias[index] + values[index] : bias[index] * values[index];
  if (!adds) {
    // Weights that several nodes share would be copied for each.
    if (!rewriter.IsConstant(inputs[1]) || !rewriter.ReadOnce(inputs[1])) return {};
    const auto scale = [data = rewriter[inputs[1]].data, layout, values] {
      return ScaledWeights(data, layout, values);
    };
    inputs[1] = rewriter.Computed(rewriter[inputs[1]], std::span(&inputs[1], 1), scale);
  }
  if (adds || inputs[2] != kNone) {
    inputs[2] = FloatVector(rewriter, bias);
  } else {
    inputs.pop_back();
  }
  return inputs;
}

}  // namespace

bool FuseAffine(Rewriter& rewriter, const Node& node) {
  using enum BinaryKind;
  const Binary* binary = node.op.As<Binary>();
  if (!binary || !BinaryProducer(rewriter, node.outputs[0], binary->kind)) return false;
  const bool commutes = binary->kind == kAdd || binary->kind == kMul;
  if (!commutes && binary->kind != kSub && binary->kind != kDiv) return false;
  const int side = commutes && IsWeight(rewriter, node.inputs[0]) ? 1 : 0;
  const TensorId x = node.inputs[side];
  const TensorId operand = node.inputs[1 - side];
  const Node* linear = rewriter.Producer(x);
  if (!linear || !rewriter.ReadOnce(x) || !IsWeight(rewriter, operand)) return false;

  const std::optional<ChannelLayout> layout = LayoutOf(rewriter, *linear);
  if (!layout) return false;
  Shape per_channel = Shape::Filled(std::max(rewriter[x].shape.rank(), 1), 1);
  per_channel.back() = layout->groups * layout->channels;
  if (!BroadcastsTo(rewriter[operand].shape, per_channel)) return false;
  const std::optional<std::vector<TensorId>> inputs = FusedOperands(rewriter, *linear, *layout, binary->kind, operand);
  return inputs && rewriter.Become(linear->op, *inputs, linear);
}

}  // namespace triga::passes
