#include "base/error.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/ops/append.h"
#include "ir/ops/block_matmul.h"

// The operators of language models.
namespace triga::onnx {
namespace {

/// ONNX's own blocked DequantizeLinear cannot say that the input may be rounded, so this is ONNX Runtime's operator.
void EmitBlockMatMul(Emitter& out, const Node& node, const BlockMatMul& op) {
  const Shape& a = out.graph()[node.inputs[BlockMatMul::kA]].shape;
  const Shape& codes = out.graph()[node.inputs[BlockMatMul::kCodes]].shape;
  if (!codes.known()) Unsupported("the shape of its codes must be known");
  const auto as_float = [&](BlockMatMul::Input input) {
    const TensorId id = node.input(input);
    if (id == kNone || out.graph()[id].dtype == DType::kFloat32 || out.graph()[id].dtype == DType::kUint8) {
      return out.Stored(id);
    }
    if (!out.graph().IsConstant(id)) return out.Cast(out.Stored(id), DType::kFloat32);
    return out.Constant(Array::Of(out.graph()[id].shape, ToFloats(out.graph()[id].view())).view());
  };
  const int64_t block = op.BlockLength(codes);
  const Refs operands = {out.Real(node.inputs[BlockMatMul::kA]),
                         out.Stored(node.inputs[BlockMatMul::kCodes]),
                         as_float(BlockMatMul::kScales),
                         as_float(BlockMatMul::kZeroPoints),
                         Ref::kOmitted,
                         as_float(BlockMatMul::kBias)};
  const DraftAttributes attributes = {{"K", a.ranked() && a.back() != kUnknown ? a.back() : codes[1] * block},
                                      {"N", codes[0]},
                                      {"bits", op.bits},
                                      {"block_size", block},
                                      {"accuracy_level", int64_t{op.round_input ? 4 : 0}}};
  out.Define(node.outputs[0], out.Add("com.microsoft::MatMulNBits", operands, attributes));
}

void EmitAppend(Emitter& out, const Node& node, const Append&) {
  const Ref past = out.Stored(node.inputs[Append::kPast]);
  const Ref rows = out.Stored(node.inputs[Append::kRows]);
  const auto number = [&](int64_t value) { return out.Scalar(DType::kInt64, static_cast<double>(value)); };
  const auto row_count = [&](Ref x) { return out.Add("Gather", {out.Add("Shape", {x}), number(2)}); };
  const Ref missing =
      out.Add("Max", {out.Add("Sub", {out.Int64(node.inputs[Append::kLength]), row_count(past)}), number(0)});
  const Ref longer = out.Add("Pad", {past, out.Add("Mul", {missing, out.Vector({0, 0, 0, 0, 0, 0, 1, 0})})});
  const Ref steps = out.Add("Unsqueeze", {out.Add("Range", {number(0), row_count(rows), number(1)}), out.Vector({1})});
  const Ref starts = out.Add("Unsqueeze", {out.Int64(node.inputs[Append::kStarts]), out.Vector({1, 2, 3})});
  const Ref places = out.Add("Expand", {out.Add("Add", {starts, steps}), out.Add("Shape", {rows})});
  out.Bind(node.outputs[0], out.Add("ScatterElements", {longer, places, rows}, {{"axis", 2}}));
}

}  // namespace

bool EmitDecoderPart(Emitter& emitter, const Node& node) { return EmitAny(emitter, node, EmitBlockMatMul, EmitAppend); }

}  // namespace triga::onnx
