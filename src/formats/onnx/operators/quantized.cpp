#include "formats/onnx/operators.h"
#include "formats/onnx/operators/blocks.h"
#include "ir/ops/matmul.h"

// An operator on quantized tensors is read as the float one between decoding and encoding, just as a QDQ model spells
// it, so that the passes have one form to move onto integers.
namespace triga::onnx {
namespace {

/// The scale at input `first`, and the zero point after it.
Encoding EncodingAt(const Call& call, size_t first, int64_t axis = 1) {
  return {call[first], call.Optional(first + 1), axis};
}

/// The reals that input `first` stands for, by the two inputs after it.
Expr RealsAt(const Call& call, size_t first, int64_t axis = 1) {
  return EncodingAt(call, first + 1, axis).Decode(call[first]);
}

/// `reals` encoded by the inputs from `first`. Without a zero point, the type is that of `like`.
Expr EncodeBy(const Call& call, size_t first, Expr reals, Expr like) {
  const Encoding encoding = EncodingAt(call, first);
  return encoding.Encode(reals, ElementTypeOf((encoding.zero_point ? encoding.zero_point : like).dtype()));
}

Encoding LinearEncoding(const Call& call) {
  Encoding encoding = EncodingAt(call, 1, call.Int("axis", 1));
  if (call.Int("block_size", 0) != 0) encoding.block = call.Count("block_size");
  return encoding;
}

Expr QuantizeLinear(const Call& call) {
  Encoding encoding = LinearEncoding(call);
  if (call.Int("precision", 0) != 0) encoding.scale = encoding.scale.As(ExactDTypeOf(call.Int("precision")));
  if (!IsFloat(encoding.scale.dtype())) encoding.scale = encoding.scale.As(DType::kFloat32);
  const ElementType* type = call.value(2).stored_type;
  if (call.Int("output_dtype", 0) != 0) type = &ElementTypeOf(call.Int("output_dtype"));
  if (!type) type = &ElementTypeOf(encoding.zero_point ? encoding.zero_point.dtype() : DType::kUint8);
  return encoding.Encode(call[0], *type);
}

Values DequantizeLinear(const Call& call) {
  Encoding encoding = LinearEncoding(call);
  const bool converts = call.Int("output_dtype", 0) != 0;
  const DType type = converts ? ExactDTypeOf(call.Int("output_dtype")) : encoding.scale.dtype();
  if (converts) encoding.scale = encoding.scale.As(DType::kFloat32);
  Value reals = encoding.Decode(call[0]).As(type);
  reals.blocks = FindBlockedMatrix(call.value(0), encoding);
  return {reals};
}

Values QuantizeDynamically(Expr x) {
  const auto extreme = [&](ReduceKind kind) { return Apply(Reduce{kind, false}, {x}); };
  const Expr low = Min(extreme(ReduceKind::kMin), 0);
  const Expr range = Max(extreme(ReduceKind::kMax), 0) - low;
  const Expr scale = Where(Equal(range, 0), 1, range / 255);
  const Expr zero_point = (-low / scale).Map(FunctionKind::kRound).As(DType::kUint8);
  return {Encoding{scale, zero_point}.Encode(x, ElementTypeOf(DType::kUint8)), scale, zero_point};
}

/// A bias of int32 counts in steps of the product of its layer's two scales.
Expr BiasAt(const Call& call, size_t index, Expr scale) {
  return call.Optional(index) ? Encoding{scale, {}, -1}.Decode(call[index]) : Expr();
}

/// The product of the scales at inputs 1 and 4, as a constant if they are, however long.
Expr ProductOfScales(const Call& call, float factor = 1) {
  const std::optional<double> first = KnownNumber(call[1]);
  if (!first || !call[4].constant()) return call[1] * call[4] * factor;
  std::vector<float> scales = ToFloats(call[4].tensor().view());
  for (float& scale : scales) scale *= static_cast<float>(*first) * factor;
  return call.FloatVector(scales);
}

Expr QLinearConv(const Call& call) {
  const Exprs operands = {RealsAt(call, 0), RealsAt(call, 3, 0), BiasAt(call, 8, ProductOfScales(call))};
  return EncodeBy(call, 6, ImportAs("Conv", call, operands), call[0]);
}

Expr QLinearMatMul(const Call& call) {
  const auto wide = [&](size_t first, int64_t axis) {
    return Encoding{call[first].As(DType::kFloat32), call.Optional(first + 1), axis};
  };
  const Expr product = Apply(MatMul{}, {wide(1, -2).Decode(call[0]), wide(4, -1).Decode(call[3])});
  return wide(6, 1).Encode(product, ElementTypeOf(call[7].dtype()));
}

Expr QGemm(const Call& call) {
  const Expr bias = BiasAt(call, 6, ProductOfScales(call, call.Float("alpha", 1)));
  const Expr y = ImportAs("Gemm", call, {RealsAt(call, 0), RealsAt(call, 3, call.Flag("transB") ? 0 : 1), bias});
  return call.Optional(7) ? EncodeBy(call, 7, y, call[0]) : y;
}

template <BinaryKind kKind>
Expr QLinearBinary(const Call& call) {
  return EncodeBy(call, 6, Combine(kKind, RealsAt(call, 0), RealsAt(call, 3)), call[0]);
}

/// QLinearX, for an operator X of one input.
Expr QLinearUnary(const Call& call) {
  const std::string_view type = call.node().type.substr(std::string_view("QLinear").size());
  const bool channels_last = call.Flag("channels_last");
  const Expr x = RealsAt(call, 0);
  const Expr y = ImportAs(type, call, {channels_last ? x.Moved(-1, 1) : x});
  return EncodeBy(call, 3, channels_last ? y.Moved(1, -1) : y, call[0]);
}

Expr QLinearSoftmax(const Call& call) {
  const Call as_exported = call.InOpset(call.Int("opset"));
  return EncodeBy(call, 3, ImportAs("Softmax", as_exported, {RealsAt(call, 0)}), call[0]);
}

Expr QLinearConcat(const Call& call) {
  Exprs parts;
  for (size_t first = 2; first < call.values().size(); first += 3) parts.push_back(RealsAt(call, first));
  return EncodeBy(call, 0, Concatenate(parts, call.Int("axis")), call[2]);
}

Expr QLinearWhere(const Call& call) {
  return EncodeBy(call, 7, Where(call[0], RealsAt(call, 1), RealsAt(call, 4)), call[1]);
}

/// (a, b, a's scale, b's scale, a's zero point?, b's zero point?, bias?)
Expr ScaledIntegerMatMul(const Call& call) {
  const Expr sums = Apply(IntegerMatMul{}, {call[0], call[1], call.Optional(4), call.Optional(5)});
  const Expr product = sums.As(call[2].dtype()) * (call[2] * call[3]);
  return call.Optional(6) ? product + call[6] : product;
}

Expr DynamicQuantizeMatMul(const Call& call) {
  const Values a = QuantizeDynamically(call[0]);
  return ScaledIntegerMatMul(call.With({a[0], call[1], a[1], call[2], a[2], call.value(3), call.value(4)}));
}

constexpr Operator kQuantizedOperators[] = {
    {"DequantizeLinear", DequantizeLinear},
    {"DynamicQuantizeLinear", [](const Call& call) { return QuantizeDynamically(call[0]); }},
    {"QLinearConv", QLinearConv},
    {"QLinearMatMul", QLinearMatMul},
    {"QuantizeLinear", QuantizeLinear},
    {"com.microsoft::DequantizeLinear", DequantizeLinear},
    {"com.microsoft::DynamicQuantizeMatMul", DynamicQuantizeMatMul},
    {"com.microsoft::GatherBlockQuantized", GatherBlockQuantized, Precision::kAsGiven,
     "Not along the axis of the blocks. An index out of range is an error"},
    {"com.microsoft::MatMulIntegerToFloat", ScaledIntegerMatMul},
    {"com.microsoft::MatMulNBits", MatMulNBits, Precision::kFloat32, "2, 4 or 8 bits; no g_idx"},
    {"com.microsoft::QGemm", QGemm},
    {"com.microsoft::QLinearAdd", QLinearBinary<BinaryKind::kAdd>},
    {"com.microsoft::QLinearAveragePool", QLinearUnary},
    {"com.microsoft::QLinearConcat", QLinearConcat},
    {"com.microsoft::QLinearGlobalAveragePool", QLinearUnary},
    {"com.microsoft::QLinearLeakyRelu", QLinearUnary},
    {"com.microsoft::QLinearMul", QLinearBinary<BinaryKind::kMul>},
    {"com.microsoft::QLinearSigmoid", QLinearUnary},
    {"com.microsoft::QLinearSoftmax", QLinearSoftmax},
    {"com.microsoft::QLinearWhere", QLinearWhere},
    {"com.microsoft::QuantizeLinear", QuantizeLinear},
};

}  // namespace

Family QuantizedOperators() { return {"Quantization", kQuantizedOperators}; }

}  // namespace triga::onnx
