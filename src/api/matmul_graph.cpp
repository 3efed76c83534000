#include "api/matmul_graph.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/rounding.h"
#include "ir/expression.h"
#include "ir/ops/block_matmul.h"
#include "ir/ops/matmul.h"

namespace triga {
namespace {

constexpr int64_t kLeastInt4Block = 16;
constexpr int64_t kMostInt4Block = 256;
constexpr int kMostLayoutMultiple = 4096;

void RequireInt4(const RightOperand& b) {
  const auto& [values, scales, block] = b;
  if (values.dtype != DType::kInt8) InvalidArgument("B is {}, but with scales it must be int8", values);
  if (block < kLeastInt4Block || block > kMostInt4Block || !std::has_single_bit<uint64_t>(block)) {
    InvalidArgument("the block is {}, but must be a power of two from {} to {}", block, kLeastInt4Block,
                    kMostInt4Block);
  }
  const TensorView wanted{DType::kFloat32, {CeilDiv(values.shape[0], block), values.shape[1]}};
  if (scales.dtype != wanted.dtype || scales.shape != wanted.shape) {
    InvalidArgument("the scales are {}, but B {} in blocks of {} rows needs {}", scales, values.shape, block, wanted);
  }
  for (const int8_t value : values.span<int8_t>()) {
    if (value < -8 || value > 7) InvalidArgument("B holds {}, but 4-bit values are from -8 to 7", int{value});
  }
}

MatrixFormat MatrixFormatOf(DType dtype, int64_t columns, int slab_bytes, int multiple) {
  if (multiple == 0) return {dtype, columns};
  const auto width = slab_bytes / static_cast<int>(SizeOf(dtype));
  if (width < 1 || multiple < 1 || multiple > kMostLayoutMultiple || multiple % width != 0) {
    Fail(ErrorCode::kDevice, "the device states a native layout that {} cannot have; use plain rows", dtype);
  }
  return {dtype, RoundUp(columns, multiple), width};
}

/// The values that `b` stands for, as int8 or float32, with zeros up to `padded`.
Array PaddedWeights(const RightOperand& b, DType dtype, const Shape& padded) {
  Array weights(dtype, padded);
  const int64_t columns = b.values.shape[1];
  if (padded != b.values.shape) std::memset(weights.view().data, 0, weights.view().bytes());
  const auto row_of = [columns](const TensorView& matrix, int64_t row) {
    return TensorView{matrix.dtype, {columns}, matrix.as<std::byte>() + row * matrix.shape[1] * SizeOf(matrix.dtype)};
  };
  for (int64_t row = 0; row < b.values.shape[0]; ++row) {
    const TensorView from = row_of(b.values, row);
    const TensorView to = row_of(weights.view(), row);
    if (b.scales) {
      const float* scales = row_of(b.scales, row / b.block).as<float>();
      std::transform(scales, scales + columns, from.as<int8_t>(), to.as<float>(), std::multiplies<float>());
    } else if (from.dtype == dtype) {
      std::memcpy(to.data, from.data, from.bytes());
    } else {
      ConvertValues(from, to);
    }
  }
  return weights;
}

Expr ConstantBeside(Expr a, Array values) { return {a.builder(), a.builder().Constant(std::move(values))}; }

Expr MultiplyByPlain(Expr a, const RightOperand& b, const Shape& padded) {
  return Apply(IsFloat(a.dtype()) ? Op(MatMul{}) : Op(IntegerMatMul{}),
               {a, ConstantBeside(a, PaddedWeights(b, a.dtype(), padded))});
}

Expr MultiplyByBlocks(Expr a, const RightOperand& b, const Shape& padded) {
  const BlockMatMul op{.bits = 4};
  const int64_t blocks = CeilDiv(padded[0], b.block);
  const int64_t columns = b.values.shape[1];
  const auto code = [&](int64_t row, int64_t column) {
    const bool inside = row < b.values.shape[0] && column < columns;
    return op.middle_code() + (inside ? b.values.as<int8_t>()[row * columns + column] : 0);
  };
  Array codes(DType::kUint8, {padded[1], blocks, b.block / 2});
  Array scales(DType::kFloat32, {padded[1], blocks});
  for (int64_t block = 0; block < blocks; ++block) {
    for (int64_t column = 0; column < padded[1]; ++column) {
      const int64_t index = column * blocks + block;
      const bool inside = block < b.scales.shape[0] && column < columns;
      scales.view().as<float>()[index] = inside ? b.scales.as<float>()[block * columns + column] : 0;
      uint8_t* bytes = codes.view().as<uint8_t>() + index * b.block / 2;
      for (int64_t row = block * b.block; row < (block + 1) * b.block; row += 2) {
        *bytes++ = code(row, column) | code(row + 1, column) << 4;
      }
    }
  }
  return Apply(op, {a, ConstantBeside(a, std::move(codes)), ConstantBeside(a, std::move(scales))});
}

Model ModelAround(decltype(MultiplyByPlain)* multiply, const RightOperand& b, const ProductFormat& format) {
  const auto& [a, c] = format;
  Model model{.inputs = {{"A"}}, .outputs = {{"C"}}};
  Builder builder(model.graph);
  builder.SetOrigins({{"Input", "A"}});
  Expr x(builder, builder.Input("A", a.dtype, a.WithRows(kUnknown).shape));
  if (a.width != 0) x = x.Transposed({1, 0, 2}).Reshaped({-1, a.columns});
  if (a.dtype == DType::kFloat16) x = x.As(DType::kFloat32);
  builder.SetOrigins({{kProductOperator, "A x B"}});
  x = multiply(x, b, {a.columns, c.columns});
  builder.SetOrigins({{"Output", "C"}});
  if (c.width != 0) x = x.Reshaped({-1, c.columns / c.width, c.width}).Transposed({1, 0, 2});
  model.graph.outputs = {x.id()};
  return model;
}

/// A device that is down takes nothing, and the session then turns to the next.
bool TakesAll(const Driver& device, const Graph& graph) try {
  return std::ranges::all_of(device.Refusals(graph), [](const std::string& refusal) { return refusal.empty(); });
} catch (const Error& error) {
  if (error.code() != ErrorCode::kDevice) throw;
  return false;
}

}  // namespace

TensorView MatrixFormat::WithRows(int64_t rows) const {
  return {dtype, width == 0 ? Shape{rows, columns} : Shape{columns / width, rows, width}};
}

ProductFormat FormatOf(const RightOperand& b, const MatMulLayout& layout) {
  const TensorView& values = b.values;
  if (values.shape.rank() != 2) InvalidArgument("B is {}, but must have two axes, K and N", values);
  if (b.scales) RequireInt4(b);
  const DType dtype = b.scales ? DType::kFloat32 : values.dtype;
  if (dtype != DType::kFloat32 && dtype != DType::kFloat16 && dtype != DType::kInt8) {
    InvalidArgument("B is {}; convert it to float32, float16 or int8", values);
  }
  return {MatrixFormatOf(dtype, values.shape[0], layout.a_bytes, layout.multiple),
          MatrixFormatOf(IsFloat(dtype) ? DType::kFloat32 : DType::kInt32, values.shape[1], layout.c_bytes,
                         layout.multiple)};
}

Model ProductModel(const RightOperand& b, const ProductFormat& format, const Driver& device) {
  if (b.scales) {
    Model model = ModelAround(MultiplyByBlocks, b, format);
    if (TakesAll(device, model.graph)) return model;
  }
  return ModelAround(MultiplyByPlain, b, format);
}

}  // namespace triga
