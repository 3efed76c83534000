#include "ir/ops/block_matmul.h"

#include <algorithm>

#include "base/rounding.h"
#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

void RoundToSteps(std::span<double> block) {
  float largest = 0;
  for (const double value : block) largest = Maximum(largest, std::abs(static_cast<float>(value)));
  const float step = largest / BlockMatMul::kInputSteps;
  if (step == 0) return;
  for (double& value : block) value = double{std::nearbyint(static_cast<float>(value) / step)} * step;
}

}  // namespace

void BlockMatMul::Infer(Operands in, OutputTypes out) const {
  if (bits != 2 && bits != 4 && bits != 8) InvalidModel("codes must have 2, 4 or 8 bits, not {}", bits);
  if (std::any_of(in.begin(), in.end(), [](const TensorView& operand) { return operand.quantization; })) {
    InvalidModel("no input may be quantized itself");
  }
  RequireType(in[kA], DType::kFloat32, "the first input");
  RequireType(in[kCodes], DType::kUint8, "the codes");
  if (in[kScales].dtype != DType::kFloat16) RequireType(in[kScales], DType::kFloat32, "the scales");
  RequireNumber(in[kZeroPoints], "the zero points");
  RequireType(in[kBias], DType::kFloat32, "the bias");
  const Shape codes = ShapeOfRank(in[kCodes], 3, "the codes");
  RequireShape(in[kScales], {codes[0], codes[1]}, "the scales");
  const bool packed = in[kZeroPoints].dtype == DType::kUint8 && codes[1] != kUnknown;
  RequireShape(in[kZeroPoints], {codes[0], packed ? CeilDiv(codes[1], 8 / bits) : codes[1]}, "the zero points");
  RequireShape(in[kBias], {codes[0]}, "the bias");
  if (codes[2] == 0 || codes[2] > kMaxTensorBytes) InvalidModel("a block cannot have {} bytes", codes[2]);

  Shape shape = in[kA].shape;
  if (shape.ranked()) {
    if (shape.rank() == 0) InvalidModel("the first input must have at least one axis");
    if (codes.known() && shape.back() != kUnknown && CeilDiv(shape.back(), BlockLength(codes)) != codes[1]) {
      InvalidModel("{} cannot be multiplied by {} blocks of {} weights", shape, codes[1], BlockLength(codes));
    }
    shape.back() = codes[0];
  }
  SetOutput(out, 0, DType::kFloat32, shape);
}

std::vector<float> BlockMatMul::ZeroPoints(const TensorView& operand, const Shape& codes) const {
  if (operand && operand.dtype != DType::kUint8) return ToFloats(operand);
  std::vector<float> zero_points(codes[0] * codes[1], static_cast<float>(middle_code()));
  for (int64_t index = 0; operand && index < std::ssize(zero_points); ++index) {
    const uint8_t* row = operand.as<uint8_t>() + index / codes[1] * operand.shape[1];
    zero_points[index] = static_cast<float>(CodeAt(row, index % codes[1]));
  }
  return zero_points;
}

void BlockMatMul::Evaluate(Operands in, Operands out) const {
  const Shape& codes = in[kCodes].shape;
  const int64_t block = BlockLength(codes);
  const int64_t depth = in[kA].shape.back();
  const int64_t rows = out[0].shape.elements() / codes[0];
  const ReadAs<double> scales(in[kScales]);
  const std::vector<float> zero_points = ZeroPoints(in[kZeroPoints], codes);
  const ReadAs<double> bias(in[kBias]);

  std::vector<double> a(in[kA].as<float>(), in[kA].as<float>() + rows * depth);
  for (int64_t row = 0; round_input && row < rows; ++row) {
    for (int64_t first = 0; first < depth; first += block) {
      RoundToSteps(std::span(a).subspan(row * depth + first, std::min(block, depth - first)));
    }
  }
  std::vector<double> weights(codes[1] * block);
  for (int64_t column = 0; column < codes[0]; ++column) {
    for (int64_t part = 0; part < codes[1]; ++part) {
      const int64_t index = column * codes[1] + part;
      const uint8_t* bytes = in[kCodes].as<uint8_t>() + index * codes[2];
      const double zero_point = zero_points[index];
      for (int64_t i = 0; i < block; ++i) weights[part * block + i] = (CodeAt(bytes, i) - zero_point) * scales[index];
    }
    for (int64_t row = 0; row < rows; ++row) {
      const double sum = Dot(a.data() + row * depth, weights.data(), depth) + (in[kBias] ? bias[column] : 0);
      out[0].as<float>()[row * codes[0] + column] = static_cast<float>(sum);
    }
  }
}

}  // namespace triga
