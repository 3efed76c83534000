#include "bridges/nnapi/operand.h"

#include <algorithm>
#include <cmath>

#include "bridges/nnapi/result.h"

namespace triga::bridge {
namespace {

using nnapi::OperandCode;

struct Storage {
  ElementType type;
  size_t size;
  bool scalar = false;
  bool scaled = false;  ///< Whether the operand's type gives its scale.
  int32_t least_zero_point = 0;
  int32_t most_zero_point = 0;
};

/// By operand code.
constexpr Storage kStorage[] = {
    {ElementType::kFloat32, 4, true},
    {ElementType::kInt32, 4, true},
    {ElementType::kUint32, 4, true},
    {ElementType::kFloat32, 4},
    {ElementType::kInt32, 4},
    {ElementType::kUint8, 1, false, true, 0, UINT8_MAX},
    {ElementType::kBool, 1, true},
    {ElementType::kInt16, 2, false, true},
    {ElementType::kFloat16, 2},
    {ElementType::kBool, 1},
    {ElementType::kFloat16, 2, true},
    {ElementType::kInt8, 1},
    {ElementType::kUint16, 2, false, true, 0, UINT16_MAX},
    {ElementType::kInt8, 1, false, true},
    {ElementType::kInt8, 1, false, true, INT8_MIN, INT8_MAX},
};

const Storage& StorageOf(OperandCode code) {
  RequireData(static_cast<size_t>(code) < std::size(kStorage), "the operand's type is not supported");
  return kStorage[static_cast<size_t>(code)];
}

}  // namespace

bool Fits(const Lengths& shape, const Lengths& declared) {
  return declared.empty() ||
         std::equal(shape.begin(), shape.end(), declared.begin(), declared.end(),
                    [](uint32_t length, uint32_t wanted) { return wanted == 0 || wanted == length; });
}

Operand::Operand(const nnapi::OperandType& type) : code(type.code), zero_point(type.zero_point) {
  const Storage& storage = StorageOf(code);
  RequireData(type.rank <= (storage.scalar ? 0 : TRIGA_MAX_RANK), "the operand has too many axes");
  shape = GivenList(type.shape, type.rank);
  RequireData(std::all_of(shape.begin(), shape.end(), [](uint32_t length) { return length <= INT32_MAX; }),
              "an axis is too long");
  if (!storage.scaled) return;
  RequireData(std::isfinite(type.scale) && type.scale > 0, "a quantized operand needs a positive scale");
  RequireData(zero_point >= storage.least_zero_point && zero_point <= storage.most_zero_point,
              "the zero point does not suit the operand's type");
  scales = {type.scale};
}

bool Operand::scalar() const { return StorageOf(code).scalar; }

std::optional<size_t> Operand::Size() const {
  if (!scalar() && (shape.empty() || std::count(shape.begin(), shape.end(), 0) > 0)) return std::nullopt;
  size_t size = StorageOf(code).size;
  for (const uint32_t length : shape) {
    RequireData(!__builtin_mul_overflow(size, length, &size), "the operand's size overflows");
  }
  return size;
}

DraftTensor Operand::ToDraft(std::string name) const {
  DraftTensor tensor{std::move(name), StorageOf(code).type, {}, scales, {}, quantized_axis, value};
  for (const uint32_t length : shape) tensor.shape.push_back(length == 0 ? -1 : static_cast<int32_t>(length));
  tensor.zero_points.assign(scales.size(), StorageOf(code).scaled ? zero_point : 0);
  return tensor;
}

}  // namespace triga::bridge
