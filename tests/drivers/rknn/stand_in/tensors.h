#pragma once

#include "drivers/rknn/stand_in/board.h"

namespace stand_in {

/// An input or output of a blob.
struct Tensor {
  uint32_t index;
  bool is_input;
  std::string name;
  std::vector<int64_t> shape;  ///< As in the ONNX model.
  abi::Type type;              ///< As the NPU has it.
  float scale = 1;
  int32_t zero_point = 0;
  float mean = 0;  ///< With `deviation`, what the blob's maker asked the library to apply to an input.
  float deviation = 1;
};

size_t SizeOf(abi::Type type);
size_t ElementsOf(const Tensor& tensor);

/// The library's answers.
abi::Port LogicalPort(const Tensor& tensor);
abi::Port NativePort(const Tensor& tensor);
abi::Port ChannelsLastPort(const Tensor& tensor);

/// The stored values, in the ONNX model's order, of bytes that are laid out as `port` says.
std::vector<double> Unpack(const Tensor& tensor, const abi::Port& port, std::span<const std::byte> bytes);
/// The reverse. It poisons all padding.
void Pack(const Tensor& tensor, std::span<const double> values, const abi::Port& port, std::span<std::byte> bytes);

/// The real value of what the NPU stores, and the nearest that it can store.
double RealValue(const Tensor& tensor, double stored);
double StoredValue(const Tensor& tensor, double real);

}  // namespace stand_in
