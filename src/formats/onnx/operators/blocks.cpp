#include "formats/onnx/operators/blocks.h"

#include <algorithm>

#include "base/rounding.h"
#include "ir/block_weights.h"
#include "ir/elements.h"

// Weights that are quantized in blocks.
namespace triga::onnx {
namespace {

/// The accuracy_level that lets MatMulNBits round its input to 8 bits.
constexpr int64_t kRoundedInputLevel = 4;

/// Calls visit(line, values) for each line of a matrix: its rows if `by_rows`, otherwise its columns.
void ForEachLine(const Tensor& matrix, bool by_rows, const std::function<void(int64_t, const float*)>& visit) {
  const TensorView view = matrix.view();
  const int64_t lines = view.shape[by_rows ? 0 : 1];
  const int64_t length = view.shape[by_rows ? 1 : 0];
  std::vector<float> buffer(length);
  for (int64_t line = 0; line < lines; ++line) {
    visit(line, Load(view, by_rows ? Stretch{line * length, length} : Stretch{line, length, lines}, buffer.data()));
  }
}

/// A constant with each line of `matrix` in a row, as floats with `offset` added.
Tensor LinesAsRows(const Tensor& matrix, bool by_rows, float offset) {
  Tensor rows{.shape = by_rows ? matrix.shape : Shape{matrix.shape[1], matrix.shape[0]}};
  rows.data = Blob::Lazy(rows.type().bytes(), [=, shape = rows.shape] {
    Array values(DType::kFloat32, shape);
    ForEachLine(matrix, by_rows, [&](int64_t line, const float* from) {
      std::transform(from, from + shape[1], values.view().as<float>() + line * shape[1],
                     [&](float value) { return value + offset; });
    });
    return Blob(std::move(values).Release());
  });
  return rows;
}

/// The same as packed codes of the given shape.
Tensor LinesAsCodes(const Tensor& matrix, bool by_rows, float offset, int64_t bits, const Shape& shape) {
  const auto pack = [=] {
    Array codes(DType::kUint8, shape);
    std::fill_n(codes.view().as<uint8_t>(), shape.elements(), 0);
    ForEachLine(matrix, by_rows, [&](int64_t line, const float* from) {
      uint8_t* to = codes.view().as<uint8_t>() + line * shape[1] * shape[2];
      for (int64_t i = 0; i < matrix.shape[by_rows ? 1 : 0]; ++i) {
        to[i * bits / 8] |= static_cast<int>(from[i] + offset) << i * bits % 8;
      }
    });
    return Blob(std::move(codes).Release());
  };
  return {.dtype = DType::kUint8, .shape = shape, .data = Blob::Lazy(shape.elements(), pack)};
}

int64_t CodeBits(const Call& call) {
  const int64_t bits = call.Count("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) Unsupported("codes of {} bits are not supported, only of 2, 4 or 8", bits);
  return bits;
}

Expr InShape(Expr x, const Ints& lengths) { return !x || x.shape() == Shape(lengths) ? x : x.Reshaped(lengths); }

void RequireDepth(Expr a, int64_t depth) {
  if (a.length(-1) != kUnknown && a.length(-1) != depth) {
    InvalidModel("{} cannot be multiplied by weights of depth {}", a.shape(), depth);
  }
}

}  // namespace

std::shared_ptr<const BlockedMatrix> FindBlockedMatrix(const Value& stored, const Encoding& encoding) {
  const Expr zero_point = encoding.zero_point;
  if (!stored.stored_type || !encoding.scale.constant() || (zero_point && !zero_point.constant())) return nullptr;
  const Tensor& matrix = stored.tensor.tensor();
  const int64_t bits = stored.stored_type->bits;
  if (encoding.block == 0 || matrix.shape.rank() != 2 || SizeOf(matrix.dtype) != 1) return nullptr;
  const bool by_rows = matrix.shape.Axis(encoding.axis) == 1;
  const int64_t depth = matrix.shape[by_rows ? 1 : 0];
  if (encoding.block > depth || encoding.block * bits % 8 != 0) return nullptr;
  Shape parameters = matrix.shape;
  const int64_t blocks = parameters[by_rows ? 1 : 0] = CeilDiv(depth, encoding.block);
  if (encoding.scale.shape() != parameters || (zero_point && zero_point.shape() != parameters)) return nullptr;

  const bool is_signed = matrix.dtype == DType::kInt8;
  if (!is_signed && !zero_point) return nullptr;
  const float offset = is_signed ? static_cast<float>(1 << (bits - 1)) : 0;
  const Shape codes{matrix.shape[by_rows ? 0 : 1], blocks, encoding.block * bits / 8};
  return std::make_shared<BlockedMatrix>(
      BlockedMatrix{.codes = LinesAsCodes(matrix, by_rows, offset, bits, codes),
                    .scales = LinesAsRows(encoding.scale.tensor(), by_rows, 0),
                    .zero_points = zero_point ? LinesAsRows(zero_point.tensor(), by_rows, offset) : Tensor(),
                    .bits = bits,
                    .depth = depth,
                    .transposed = by_rows});
}

Expr MultiplyBy(const MatMul& op, Expr a, const Value& b, Expr bias) {
  const BlockedMatrix* matrix = b.blocks.get();
  const bool narrow = a.dtype() == DType::kFloat32 || a.dtype() == DType::kFloat16;
  if (!matrix || matrix->transposed != op.transpose_b || op.transpose_a || !narrow) {
    return Apply(op, {a, b.AsTensor(), bias});
  }
  RequireDepth(a, matrix->depth);
  const auto constant = [&](const Tensor& tensor) {
    return tensor.constant() ? Expr(a.builder(), a.builder().graph().AddTensor(tensor)) : Expr();
  };
  const Exprs operands = {a.As(DType::kFloat32), constant(matrix->codes), constant(matrix->scales),
                          constant(matrix->zero_points), bias ? bias.As(DType::kFloat32) : bias};
  return Apply(BlockMatMul{matrix->bits}, operands).As(a.dtype());
}

/// (a, codes, scales, zero points?, group indices?, bias?)
Expr MatMulNBits(const Call& call) {
  if (call.Optional(4)) Unsupported("g_idx is not supported; quantize the model without reordering its weights");
  if (call.Flag("weight_prepacked")) Unsupported("weights that are packed for CUDA are not supported");
  const BlockMatMul op{CodeBits(call), call.Int("accuracy_level", 0) == kRoundedInputLevel};
  const int64_t block = call.Count("block_size");
  if (block % (8 / op.bits) != 0) InvalidModel("a block of {} codes of {} bits is not whole bytes", block, op.bits);
  const int64_t columns = call.Count("N");
  const int64_t blocks = (call.Count("K") - 1) / block + 1;
  RequireDepth(call[0], call.Count("K"));
  const Expr zero_points = call.Optional(3);
  const bool packed = zero_points && zero_points.dtype() == DType::kUint8;
  return Apply(
      op, {call[0], InShape(call[1], {columns, blocks, block / (8 / op.bits)}), InShape(call[2], {columns, blocks}),
           InShape(zero_points, {columns, packed ? (blocks - 1) / (8 / op.bits) + 1 : blocks}), call.Optional(5)});
}

/// (codes, indices, scales, zero points?). Only the slices that are picked are decoded.
Expr GatherBlockQuantized(const Call& call) {
  const Shape shape = call[0].shape();
  const int rank = call[0].rank();
  const int picked = shape.Axis(call.Int("gather_axis", 0));
  const int blocked = shape.Axis(call.Int("quantize_axis", 1));
  if (picked == blocked) Unsupported("it cannot gather along the axis that its blocks run along");
  const ElementType* type = call.value(0).stored_type;
  const bool packed = call[0].dtype() == DType::kUint8 && !(type && type->widened());
  const int64_t bits = packed ? CodeBits(call) : 8;
  const auto codes = [&](Expr all) {
    const Expr bytes = all.Gathered(picked, call[1]);
    if (bits == 8) return bytes;
    return UnpackCodes(bytes, bits)
        .Reshaped({bytes.Lengths(0, -1), bytes.Length(-1) * (8.0 / static_cast<double>(bits))});
  };
  const Expr scales = call[2].Gathered(picked, call[1]);
  const int64_t axis = blocked > picked ? blocked - rank : blocked;
  const Expr middle = packed ? scales.Filled(scales.Lengths(), 1 << (bits - 1)) : Expr();
  return Encoding{scales, call.Optional(3) ? codes(call[3]) : middle, axis, call.Count("block_size", 128)}.Decode(
      codes(call[0]));
}

}  // namespace triga::onnx
