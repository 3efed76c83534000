#include "drivers/opencl/lowering/operators.h"

#include "ir/ops/attention.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/indexing.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/resize.h"

namespace triga::opencl {
namespace {

enum Takes { kAnyType, kFloats };

struct Lowering {
  const OpTraits& op;
  Takes takes;
  void (*lower)(Planner&, const Node&);
};

constexpr Lowering kLowerings[] = {
    {Unary::kTraits, kAnyType, LowerElementwise},
    {Binary::kTraits, kAnyType, LowerElementwise},
    {Compare::kTraits, kAnyType, LowerElementwise},
    {Select::kTraits, kAnyType, LowerElementwise},
    {Cast::kTraits, kAnyType, LowerCast},
    {Reshape::kTraits, kAnyType, LowerReshaping},
    {Squeeze::kTraits, kAnyType, LowerReshaping},
    {Unsqueeze::kTraits, kAnyType, LowerReshaping},
    {Transpose::kTraits, kAnyType, LowerStridedRead},
    {Slice::kTraits, kAnyType, LowerStridedRead},
    {Expand::kTraits, kAnyType, LowerStridedRead},
    {Tile::kTraits, kAnyType, LowerTile},
    {Concat::kTraits, kAnyType, LowerConcat},
    {Pad::kTraits, kAnyType, LowerPad},
    {Gather::kTraits, kAnyType, LowerGather},
    {GatherElements::kTraits, kAnyType, LowerGatherElements},
    {Range::kTraits, kAnyType, LowerRange},
    {Conv::kTraits, kFloats, LowerConv},
    {ConvTranspose::kTraits, kFloats, LowerConvTranspose},
    {Pool::kTraits, kFloats, LowerPool},
    {MatMul::kTraits, kFloats, LowerMatMul},
    {IntegerMatMul::kTraits, kAnyType, LowerIntegerMatMul},
    {Attention::kTraits, kFloats, LowerAttention},
    {Softmax::kTraits, kFloats, LowerSoftmax},
    {Normalize::kTraits, kFloats, LowerNormalize},
    {Reduce::kTraits, kFloats, LowerReduce},
    {ArgExtreme::kTraits, kFloats, LowerArgExtreme},
    {Resize::kTraits, kFloats, LowerResize},
};

const Lowering* LoweringOf(const Op& op) {
  for (const Lowering& lowering : kLowerings) {
    if (&lowering.op == &op.traits()) return &lowering;
  }
  return nullptr;
}

std::string TypeRefusal(const Graph& graph, const std::vector<TensorId>& ids) {
  for (const TensorId id : ids) {
    if (id == kNone) continue;
    const Tensor& tensor = graph[id];
    if (tensor.quantization) return "no kernels for quantized tensors";
    if (tensor.dtype == DType::kFloat64 || tensor.dtype == DType::kUint64) {
      return fmt::format("no kernels for {}", tensor.dtype);
    }
  }
  return {};
}

std::string IntegerRefusal(const Binary& binary, DType dtype) {
  using enum BinaryKind;
  if (binary.kind == kPow || binary.kind == kPRelu || binary.kind == kShiftLeft || binary.kind == kShiftRight) {
    return fmt::format("no kernel for {} of {}", binary.kind, dtype);
  }
  return binary.activation.identity() ? "" : fmt::format("no kernel for an activation of {}", dtype);
}

std::string IntegerMatMulRefusal(const Graph& graph, const Node& node) {
  const Shape& weights = graph[node.inputs[1]].shape;
  if (!weights.ranked() || weights.rank() != 2) return "no kernel for an IntegerMatMul by anything but one matrix";
  for (const TensorId zero : {node.input(2), node.input(3)}) {
    if (zero != kNone && (!graph[zero].shape.known() || graph[zero].shape.elements() != 1)) {
      return "no kernel for an IntegerMatMul with a zero point for each row or column";
    }
  }
  return {};
}

}  // namespace

std::string Refusal(const Graph& graph, const Node& node, bool resolved) {
  if (std::string reason = TypeRefusal(graph, node.inputs); !reason.empty()) return reason;
  if (std::string reason = TypeRefusal(graph, node.outputs); !reason.empty() || resolved) return reason;

  const Lowering* lowering = LoweringOf(node.op);
  if (!lowering) return fmt::format("no kernel for {}", node.op.name());
  if (node.outputs.size() > 1) return fmt::format("no kernel for the second output of {}", node.op.name());
  if (const DType dtype = graph[node.inputs[0]].dtype; !IsFloat(dtype)) {
    if (lowering->takes == kFloats) return fmt::format("no kernel for {} of {}", node.op.name(), dtype);
    if (const auto* binary = node.op.As<Binary>()) return IntegerRefusal(*binary, dtype);
  }
  if (node.op.Is<IntegerMatMul>()) return IntegerMatMulRefusal(graph, node);
  const auto* resize = node.op.As<Resize>();
  if (resize && resize->coordinates == Coordinates::kCropAndResize) return "no kernel for a Resize that crops";
  return {};
}

void Lower(Planner& planner, const Node& node) { LoweringOf(node.op)->lower(planner, node); }

}  // namespace triga::opencl
