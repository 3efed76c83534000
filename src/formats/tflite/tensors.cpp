#include "formats/tflite/tensors.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/error.h"
#include "foreign/tflite/slots.h"
#include "ir/fit.h"

namespace triga::tflite {
namespace {

struct ElementType {
  std::string_view name;
  DType dtype = DType::kNone;  ///< That of the tensor that stands for it.
};

/// By their numbers in the schema.
constexpr ElementType kTypes[] = {{"float32", DType::kFloat32},
                                  {"float16", DType::kFloat16},
                                  {"int32", DType::kInt32},
                                  {"uint8", DType::kUint8},
                                  {"int64", DType::kInt64},
                                  {"string"},
                                  {"bool", DType::kBool},
                                  {"int16", DType::kInt16},
                                  {"complex64", DType::kFloat32},
                                  {"int8", DType::kInt8},
                                  {"float64", DType::kFloat64},
                                  {"complex128"},
                                  {"uint64", DType::kUint64},
                                  {"resource", DType::kInt32},
                                  {"variant"},
                                  {"uint32", DType::kUint32},
                                  {"uint16", DType::kUint16},
                                  {"int4", DType::kInt8},
                                  {"bfloat16"}};

const ElementType& TypeOf(Table table) {
  const int number = table.Scalar<int8_t>(tensor_slot::kType);
  if (number < 0 || number >= std::ssize(kTypes)) Unsupported("the element type {} is not supported", number);
  if (kTypes[number].dtype == DType::kNone) Unsupported("the element type {} is not supported", kTypes[number].name);
  return kTypes[number];
}

Shape ReadShape(Table table, int slot) {
  const std::vector<int32_t> lengths = table.Vector<int32_t>(slot);
  for (const int32_t length : lengths) {
    if (length < kUnknown) InvalidModel("an axis has the length {}", length);
  }
  return Shape(Ints(lengths.begin(), lengths.end()));
}

std::shared_ptr<const Quantization> ReadQuantization(Table table, const Tensor& tensor) {
  if (!IsInteger(tensor.dtype)) return nullptr;
  if (table.Scalar<uint8_t>(quantization_slot::kDetailsType))
    Unsupported("only quantization by tensor or by channel is supported");
  Quantization quantization{.scales = table.Vector<float>(quantization_slot::kScales)};
  if (quantization.scales.empty() || quantization.scales == std::vector<float>{0}) return nullptr;
  for (float& scale : quantization.scales) {
    if (!std::isfinite(scale) || scale < 0) InvalidModel("its scale is {}", scale);
    scale = std::max(scale, FLT_MIN);  // A channel of zeros may have the scale 0.
  }
  for (const int64_t zero_point : table.Vector<int64_t>(quantization_slot::kZeroPoints)) {
    if (zero_point != static_cast<int32_t>(zero_point)) InvalidModel("its zero point is {}", zero_point);
    quantization.zero_points.push_back(static_cast<int32_t>(zero_point));
  }
  const size_t count = quantization.scales.size();
  if (quantization.zero_points.size() <= 1) {
    quantization.zero_points.resize(count, quantization.zero_points.empty() ? 0 : int32_t{quantization.zero_points[0]});
  }
  if (quantization.per_axis()) {
    // Some converters give a bias the axis of its weights.
    quantization.axis =
        tensor.shape.rank() == 1 ? 0 : tensor.shape.Axis(table.Scalar<int32_t>(quantization_slot::kAxis));
  }
  if (quantization.zero_points.size() != count ||
      (quantization.per_axis() && tensor.shape[quantization.axis] != static_cast<int64_t>(count))) {
    InvalidModel("{} scales and {} zero points do not fit the shape {}", count, quantization.zero_points.size(),
                 tensor.shape);
  }
  return std::make_shared<Quantization>(std::move(quantization));
}

/// Two values to a byte, the first in its low half.
Blob WidenInt4(const Blob& packed, size_t count) {
  if (packed.size() < (count + 1) / 2) InvalidModel("it has {} bytes for {} 4-bit values", packed.size(), count);
  return Blob::Lazy(count, [packed, count] {
    AlignedBytes values(count);
    const Bytes pairs = packed.bytes();
    for (size_t index = 0; index < count; ++index) {
      const int half = std::to_integer<int>(pairs[index / 2] >> (index % 2 * 4)) & 0xf;
      values.data()[index] = static_cast<std::byte>(half < 8 ? half : half - 16);
    }
    return Blob(std::move(values));
  });
}

/// The real number 0 everywhere.
Blob Zeros(const Tensor& tensor) {
  const size_t size = tensor.type().bytes();
  const int32_t zero = tensor.quantization && SizeOf(tensor.dtype) == 1 ? tensor.quantization->zero_points[0] : 0;
  return Blob::Lazy(size, [size, zero] {
    AlignedBytes zeros(size);
    std::fill_n(zeros.data(), size, static_cast<std::byte>(zero));
    return Blob(std::move(zeros));
  });
}

/// `stored` as the dense elements of `tensor`.
Blob ReadData(Table table, Tensor tensor, const Blob& stored) {
  if (!tensor.shape.known()) InvalidModel("it is a constant of the shape {}", tensor.shape);
  const size_t size = tensor.type().bytes();
  const std::string_view type = TypeOf(table).name;
  if (type == "complex64") Unsupported("complex constants are not supported");
  if (const Table sparsity = table.Child(tensor_slot::kSparsity)) {
    tensor.data = type == "int4" ? WidenInt4(stored, stored.size() * 2) : stored;
    return Densify(sparsity, tensor);
  }
  if (type == "int4") return WidenInt4(stored, size);
  if (stored.size() < size) InvalidModel("it has {} bytes, and {} needs {}", stored.size(), tensor.type(), size);
  return stored.Slice(0, size);
}

DeclaredTensor ReadUnnamed(const File& file, Table table) {
  if (file.circle ? table.Scalar<uint8_t>(tensor_slot::kStorage) : table.Scalar<uint32_t>(tensor_slot::kStorage)) {
    Unsupported("weights that are {} are not supported", file.circle ? "compressed" : "in another file");
  }
  const ElementType& type = TypeOf(table);
  DeclaredTensor declared{.tensor = {.dtype = type.dtype, .shape = ReadShape(table, tensor_slot::kShape)},
                          .variable = table.Scalar<uint8_t>(tensor_slot::kIsVariable) != 0};
  if (type.name == "complex64") declared.kind = DeclaredTensor::Kind::kComplex;
  if (type.name == "resource") declared.kind = DeclaredTensor::Kind::kHandle;
  Tensor& tensor = declared.tensor;
  (SizeOf(tensor.dtype) > 2 ? declared.wide_quantization : tensor.quantization) =
      ReadQuantization(table.Child(tensor_slot::kQuantization), tensor);

  if (const Blob stored = file.BufferAt(table.Scalar<uint32_t>(tensor_slot::kBuffer)); stored.size() > 0) {
    tensor.data = ReadData(table, tensor, stored);
  } else if (declared.variable) {
    if (!tensor.shape.known()) InvalidModel("it is a variable of the shape {}", tensor.shape);
    tensor.data = Zeros(tensor);
  } else if (const Shape signature = ReadShape(table, tensor_slot::kSignature); signature.rank() > 0) {
    tensor.shape = signature;
  }
  CheckSize(tensor.type());
  return declared;
}

}  // namespace

std::string TensorName(Table table) { return table.Text(tensor_slot::kName); }

DeclaredTensor ReadTensor(const File& file, Table table) {
  try {
    DeclaredTensor declared = ReadUnnamed(file, table);
    declared.tensor.name = TensorName(table);
    return declared;
  } catch (const Error& error) {
    throw error.At(fmt::format("tensor \"{}\"", TensorName(table)));
  }
}

}  // namespace triga::tflite
