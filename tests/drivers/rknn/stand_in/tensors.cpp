#include "drivers/rknn/stand_in/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/rounding.h"

namespace stand_in {
namespace {

using abi::Format;
using abi::Type;
using triga::RoundUp;

void VisitType(Type type, const auto& visit) {
  if (type == Type::kFloat32) return visit(float{});
  if (type == Type::kFloat16) return visit(Float16{});
  if (type == Type::kInt8) return visit(int8_t{});
  if (type == Type::kInt32) return visit(int32_t{});
  if (type == Type::kInt64) return visit(int64_t{});
  Require(type == Type::kUint8 || type == Type::kBool, "the type must be one that the NPU has");
  visit(uint8_t{});
}

abi::Port MakePort(const Tensor& tensor, Format format, const std::vector<int64_t>& dims, int64_t padded_elements) {
  // Floats are reported as affine too.
  abi::Port port{.index = tensor.index,
                 .rank = static_cast<uint32_t>(dims.size()),
                 .elements = static_cast<uint32_t>(ElementsOf(tensor)),
                 .bytes = static_cast<uint32_t>(ElementsOf(tensor) * SizeOf(tensor.type)),
                 .format = format,
                 .type = tensor.type,
                 .quantization = abi::Quantization::kAffine,
                 .zero_point = tensor.zero_point,
                 .scale = tensor.scale,
                 .padded_bytes = static_cast<uint32_t>(padded_elements * SizeOf(tensor.type))};
  std::ranges::copy(dims, port.dims);
  tensor.name.copy(port.name, abi::kNameBytes - 1);
  return port;
}

bool IsPicture(const Tensor& tensor) { return tensor.shape.size() == 4 && tensor.type <= Type::kInt8; }

/// Where the element with that index in the ONNX model lies.
size_t PlaceOf(const Tensor& tensor, const abi::Port& port, size_t index) {
  if (port.format == Format::kUndefined || port.format == Format::kNchw) return index;
  const size_t channels = tensor.shape[1], height = tensor.shape[2], width = tensor.shape[3];
  const size_t w = index % width, h = index / width % height;
  const size_t c = index / width / height % channels, n = index / width / height / channels;
  if (port.format == Format::kNhwc) {
    return ((n * height + h) * std::max<size_t>(port.row_stride, width) + w) * port.dims[3] + c;
  }
  const size_t blocks = port.dims[1], block = port.dims[4];
  const size_t plane = port.padded_bytes / SizeOf(port.type) / port.dims[0] / blocks;
  return (n * blocks + c / block) * plane + (h * width + w) * block + c % block;
}

}  // namespace

size_t SizeOf(Type type) {
  size_t size = 0;
  VisitType(type, [&](auto value) { size = sizeof value; });
  return size;
}

size_t ElementsOf(const Tensor& tensor) {
  return std::reduce(tensor.shape.begin(), tensor.shape.end(), int64_t{1}, std::multiplies());
}

abi::Port NativePort(const Tensor& tensor) {
  const int64_t alignment = TheChip().block_bytes;
  if (!IsPicture(tensor)) {
    return MakePort(tensor, tensor.shape.size() == 4 ? Format::kNchw : Format::kUndefined, tensor.shape,
                    RoundUp(static_cast<int64_t>(ElementsOf(tensor)), alignment));
  }
  const int64_t n = tensor.shape[0], c = tensor.shape[1], h = tensor.shape[2], w = tensor.shape[3];
  if (tensor.is_input && (c == 1 || c == 3 || c == 4)) {
    abi::Port port = MakePort(tensor, Format::kNhwc, {n, h, w, c}, n * h * RoundUp(w, alignment) * c);
    port.row_stride = RoundUp(w, alignment);
    return port;
  }
  // A last convolution pads its channels to two blocks, and its planes to four pixels.
  const int64_t block = alignment / static_cast<int64_t>(SizeOf(tensor.type));
  const int64_t blocks = RoundUp(c, tensor.is_input ? block : 2 * block) / block;
  const int64_t plane = tensor.is_input || h * w == 1 ? h * w : RoundUp(h * w, 4);
  return MakePort(tensor, Format::kBlocked, {n, blocks, h, w, block}, n * blocks * plane * block);
}

abi::Port ChannelsLastPort(const Tensor& tensor) {
  if (!IsPicture(tensor)) return NativePort(tensor);
  const int64_t n = tensor.shape[0], h = tensor.shape[2], w = tensor.shape[3];
  const int64_t c = RoundUp(tensor.shape[1], TheChip().block_bytes / static_cast<int64_t>(SizeOf(tensor.type)));
  return MakePort(tensor, Format::kNhwc, {n, h, w, c}, n * h * w * c);
}

abi::Port LogicalPort(const Tensor& tensor) {
  const abi::Port native = NativePort(tensor);
  if (native.format != Format::kBlocked) return native;
  const std::vector<int64_t>& shape = tensor.shape;
  const auto padded = static_cast<int64_t>(native.padded_bytes / SizeOf(tensor.type));
  return tensor.is_input ? MakePort(tensor, Format::kNhwc, {shape[0], shape[2], shape[3], shape[1]}, padded)
                         : MakePort(tensor, Format::kNchw, shape, padded);
}

std::vector<double> Unpack(const Tensor& tensor, const abi::Port& port, std::span<const std::byte> bytes) {
  std::vector<double> values(ElementsOf(tensor));
  VisitType(port.type, [&](auto value) {
    Require((PlaceOf(tensor, port, values.size() - 1) + 1) * sizeof value <= bytes.size(),
            "a tensor must fit its memory");
    for (size_t index = 0; index < values.size(); ++index) {
      std::memcpy(&value, &bytes[PlaceOf(tensor, port, index) * sizeof value], sizeof value);
      values[index] = static_cast<double>(value);
    }
  });
  return values;
}

void Pack(const Tensor& tensor, std::span<const double> values, const abi::Port& port, std::span<std::byte> bytes) {
  std::ranges::fill(bytes, kPoison);
  VisitType(port.type, [&](auto value) {
    Require((PlaceOf(tensor, port, values.size() - 1) + 1) * sizeof value <= bytes.size(),
            "a tensor must fit its memory");
    for (size_t index = 0; index < values.size(); ++index) {
      value = static_cast<decltype(value)>(values[index]);
      std::memcpy(&bytes[PlaceOf(tensor, port, index) * sizeof value], &value, sizeof value);
    }
  });
}

double RealValue(const Tensor& tensor, double stored) { return (stored - tensor.zero_point) * tensor.scale; }

double StoredValue(const Tensor& tensor, double real) {
  if (tensor.type == Type::kFloat16) return static_cast<double>(static_cast<Float16>(real));
  if (tensor.type != Type::kInt8) return real;
  return std::clamp(std::rint(real / tensor.scale) + tensor.zero_point, -128.0, 127.0);
}

}  // namespace stand_in
