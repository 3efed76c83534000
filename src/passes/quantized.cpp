#include <algorithm>

#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/rules.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// How many of the node's first operands are the elements that it moves or picks from. 0 for a node that computes.
size_t MovedOperands(const Node& node) {
  if (node.op.Is<Concat>()) return node.inputs.size();
  const auto* pool = node.op.As<Pool>();
  const bool picks = pool && pool->kind == PoolKind::kMax && node.outputs.size() == 1;
  return picks || node.op.traits().reads == Reads::kElements ? 1 : 0;
}

// Whether a node that moves elements gives the same after `conversion` as before it.
bool Commutes(const Rewriter& rewriter, const Node& node, const Node& conversion) {
  const Tensor& source = rewriter[conversion.inputs[0]];
  if (!source.quantization || (source.quantization->per_axis() && !node.op.Is<Transpose>())) return false;
  if (node.op.Is<Pool>() && source.quantization->scales[0] <= 0) return false;
  const bool dequantizes = QuantizedSource(rewriter, conversion.outputs[0]) != kNone;
  if (const auto* pad = node.op.As<Pad>(); pad && pad->mode == PadMode::kConstant) {
    return dequantizes && (node.input(2) == kNone || ConstantScalar(rewriter, node.inputs[2]) == 0.0f);
  }
  return dequantizes || (conversion.op.Is<Reinterpret>() && !rewriter[conversion.outputs[0]].quantization);
}

// Lets a node move the quantized elements, and converts them afterwards.
bool SinkConversion(Rewriter& rewriter, const Node& node) {
  const size_t moved = MovedOperands(node);
  const Node* first = moved > 0 ? rewriter.Producer(node.inputs[0]) : nullptr;
  if (!first || !(first->op.Is<Cast>() || first->op.Is<Reinterpret>())) return false;
  std::vector<TensorId> inputs = node.inputs;
  for (size_t index = 0; index < moved; ++index) {
    const Node* conversion = rewriter.Producer(inputs[index]);
    if (!conversion || conversion->op.name() != first->op.name() || !Commutes(rewriter, node, *conversion) ||
        !SameStorage(rewriter[conversion->inputs[0]], rewriter[first->inputs[0]])) {
      return false;
    }
    inputs[index] = conversion->inputs[0];
  }
  if (node.op.Is<Pad>()) inputs.resize(2);
  const TensorId result = rewriter.AddLike(node.op.Is<Pool>() ? inputs[0] : kNone, node.op, inputs);
  rewriter.NameAfter(result, node.outputs[0]);
  return rewriter.Forward(rewriter.Add(first->op, {result}));
}

// A Concat whose operands have different quantizations: each is requantized, which rounds as the model does.
bool CollapseConcat(Rewriter& rewriter, const Node& quantize, const Node& concat) {
  const TensorId output = quantize.outputs[0];
  const auto stays_float = [&](TensorId id) {
    return QuantizedSource(rewriter, id) == kNone && !rewriter.IsConstant(id);
  };
  if (IsQuantizedPerAxis(rewriter[output]) || std::any_of(concat.inputs.begin(), concat.inputs.end(), stays_float)) {
    return false;
  }
  std::vector<TensorId> inputs;
  for (const TensorId input : concat.inputs) inputs.push_back(rewriter.AddLike(output, Quantize{}, {input}));
  return rewriter.Become(concat.op, inputs, &concat);
}

// Operands that kernels for quantized tensors take as floats, if the model has them so.
bool MayStayFloat(const Rewriter& rewriter, const Node& node, size_t index) {
  const bool is_bias = index == 2 && (node.op.Is<Conv>() || node.op.Is<ConvTranspose>() || node.op.Is<MatMul>());
  return (is_bias || (node.op.Is<Normalize>() && index > 0)) && rewriter.IsConstant(node.inputs[index]);
}

}  // namespace

bool SimplifyConversion(Rewriter& rewriter, const Node& node) {
  if (node.input(0) == kNone) return false;
  const Node* reinterpret = rewriter.Producer<Reinterpret>(node.inputs[0]);
  if (reinterpret && (node.op.Is<Reinterpret>() || node.op.Is<ShapeOf>())) {
    return rewriter.Become(node.op, reinterpret->inputs);
  }
  const TensorId source = QuantizedSource(rewriter, node.inputs[0]);
  if (source != kNone && (node.op.Is<Quantize>() || node.op.Is<ShapeOf>())) return rewriter.Become(node.op, {source});
  return SinkConversion(rewriter, node);
}

bool CollapseQuantized(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<Quantize>()) return false;
  const TensorId real = node.inputs[0];
  const Node* producer = rewriter.Producer(real);
  if (!producer || !rewriter.ReadOnce(real) || rewriter[real].dtype != DType::kFloat32) return false;
  if (producer->op.Is<Concat>()) return CollapseConcat(rewriter, node, *producer);
  if (producer->op.traits().reads != Reads::kValues || producer->op.dynamic() || producer->outputs.size() != 1) {
    return false;
  }
  std::vector<TensorId> inputs = producer->inputs;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index] == kNone || !IsFloat(rewriter[inputs[index]].dtype)) continue;
    const TensorId source = QuantizedSource(rewriter, inputs[index]);
    const bool is_shape_operand = IsShapeOperand(producer->op, index);
    if (source != kNone && !is_shape_operand) {
      inputs[index] = source;
    } else if (!is_shape_operand && !MayStayFloat(rewriter, *producer, index)) {
      return false;
    }
  }
  if (inputs == producer->inputs) return false;
  rewriter.NameAfter(node.outputs[0], real);
  return rewriter.Become(producer->op, inputs, producer);
}

}  // namespace triga::passes
