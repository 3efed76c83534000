#include <algorithm>
#include <set>

#include "base/error.h"
#include "ir/interpreter.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/search.h"
#include "ir/reference_cost.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// A constant is kept in memory and in packages, so a mask that is cheap to expand in each run stays small.
constexpr size_t kMostGrowthBytes = size_t{1} << 20;

// A node with its own copies of its tensors, to be computed now or after the graph has gone.
struct Computation {
  Computation(const Rewriter& rewriter, const Op& op, const Node& source) : node{op, {}, {}, source.origins} {
    for (const TensorId id : source.inputs)
      inputs.push_back(id == kNone ? Tensor{.dtype = DType::kNone} : rewriter[id]);
    for (const TensorId id : source.outputs) outputs.push_back(rewriter[id]);
  }

  std::vector<Blob> Run() const {
    std::vector<TensorView> operands;
    for (const Tensor& input : inputs) operands.push_back(input.view());
    std::vector<TensorView> results;
    std::vector<Blob> blobs;
    for (const Tensor& output : outputs) results.push_back(output.type());
    InferNode(node, operands, results);
    for (TensorView& result : results) {
      AlignedBytes memory(result.bytes());
      result.data = memory.data();
      blobs.emplace_back(std::move(memory));
    }
    EvaluateNode(node, operands, results);
    for (const Tensor& input : inputs) input.data.Evict();
    return blobs;
  }

  Node node;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

bool Afford(Rewriter& rewriter, const Node& node) {
  size_t read = 0;
  size_t written = 0;
  // An operand that repeats counts once, or a chain of Concats could double a constant at every step.
  for (const TensorId id : std::set(node.inputs.begin(), node.inputs.end())) {
    if (id != kNone) read += rewriter[id].data.size();
  }
  for (const TensorId id : node.outputs) written += rewriter[id].type().bytes();
  if (written > read + kMostGrowthBytes && !node.op.Is<Cast>()) return false;
  const double steps = ExtraReferenceSteps(rewriter.graph(), node);
  const bool reads_all = node.op.traits().reads != Reads::kElements;
  return steps <= kMaxFoldedSteps && rewriter.Spend(steps + static_cast<double>(written + (reads_all ? read : 0)));
}

// Whether no values can make the node fail, so that computing it can wait.
bool CannotFail(const Rewriter& rewriter, const Node& node) {
  const Op& op = node.op;
  return op.Is<Cast>() || op.Is<Quantize>() || op.Is<Transpose>() || op.Is<Slice>() || op.Is<Concat>() ||
         op.Is<Unary>() || (op.Is<Binary>() && IsFloat(rewriter[node.outputs[0]].dtype));
}

TensorId Deferred(Rewriter& rewriter, const Computation& computation, std::span<const TensorId> sources) {
  return rewriter.Computed(computation.outputs[0], sources, [computation] { return computation.Run()[0]; });
}

bool FoldNonZero(Rewriter& rewriter, const Node& node) {
  const Tensor input = rewriter[node.inputs[0]];
  if (input.shape.elements() > kMostGrowthBytes / sizeof(int64_t) / kMaxRank) return false;
  if (!rewriter.Spend(static_cast<double>(input.shape.elements() * input.shape.rank() * sizeof(int64_t)))) return false;
  const Graph graph{{input, rewriter[node.outputs[0]]}, {{node.op, {0}, {1}}}, {}, {1}};
  Array result = std::move(Interpret(graph, {})[0]);
  const Shape shape = result.view().shape;
  return rewriter.Forward(
      rewriter.AddTensor({.dtype = DType::kInt64, .shape = shape, .data = Blob(std::move(result).Release())}));
}

bool Fold(Rewriter& rewriter, const Node& node) {
  if (node.op.Is<NonZero>()) return FoldNonZero(rewriter, node);
  const auto has_known_shape = [&](TensorId id) { return rewriter[id].shape.known(); };
  if (node.op.dynamic() || !std::all_of(node.outputs.begin(), node.outputs.end(), has_known_shape)) return false;
  if (IsReshaping(node.op) || node.op.Is<Reinterpret>()) {
    const auto same_bytes = [data = rewriter[node.inputs[0]].data] { return data; };
    return rewriter.Forward(rewriter.Computed(rewriter[node.outputs[0]], node.inputs, same_bytes));
  }
  if (!Afford(rewriter, node)) return false;
  Computation computation(rewriter, node.op, node);
  if (CannotFail(rewriter, node)) return rewriter.Forward(Deferred(rewriter, computation, node.inputs));
  std::vector<TensorId> constants;
  for (Blob& blob : computation.Run()) {
    Tensor& output = computation.outputs[constants.size()];
    output.data = std::move(blob);
    constants.push_back(rewriter.AddTensor(std::move(output)));
  }
  return rewriter.Forward(constants);
}

TensorId Dequantized(Rewriter& rewriter, TensorId weight) {
  Computation computation(rewriter, Cast{}, {Cast{}, {weight}, {weight}});
  computation.outputs[0] = {.name = rewriter[weight].name, .shape = rewriter[weight].shape};
  return Deferred(rewriter, computation, std::span(&weight, 1));
}

}  // namespace

bool FoldConstants(Rewriter& rewriter, const Node& node) {
  const auto is_known = [&](TensorId id) { return id == kNone || rewriter.IsConstant(id); };
  if (!std::all_of(node.inputs.begin(), node.inputs.end(), is_known)) return false;
  if (QuantizedSource(rewriter, node.outputs[0]) != kNone) return false;
  try {
    return Fold(rewriter, node);
  } catch (const Error&) {
    return false;  // The node reports its fault if it ever runs, which in a branch may be never.
  }
}

bool DequantizeWeights(Rewriter& rewriter, const Node& node) {
  const TensorId source = QuantizedSource(rewriter, node.outputs[0]);
  if (rewriter.IsConstant(source)) return rewriter.Forward(Dequantized(rewriter, source));
  if (node.op.traits().reads != Reads::kValues || rewriter[node.outputs[0]].dtype != DType::kFloat32) return false;
  const auto is_quantized = [&](TensorId id) { return id != kNone && rewriter[id].quantization; };
  const auto is_quantized_data = [&](TensorId id) { return is_quantized(id) && !rewriter.IsConstant(id); };
  std::vector<TensorId> inputs = node.inputs;
  if (std::any_of(inputs.begin(), inputs.end(), is_quantized_data)) return false;
  for (TensorId& input : inputs) {
    if (is_quantized(input)) input = Dequantized(rewriter, input);
  }
  return inputs != node.inputs && rewriter.Become(node.op, inputs);
}

}  // namespace triga::passes
