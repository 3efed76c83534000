#include "formats/samples/raw.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "formats/samples/arrays.h"

namespace triga::samples {
namespace {

int64_t CountUnknown(const Shape& shape) { return std::count(shape.begin(), shape.end(), kUnknown); }

/// The input's shape with at most one length left for the file's size to settle.
Shape NearlyKnownShape(const Input& input) {
  Shape shape = input.type.shape;
  const bool may_have_batch = input.frames.empty();
  if (may_have_batch && CountUnknown(shape) > 1 && shape[0] == kUnknown) shape[0] = 1;
  if (!shape.ranked() || CountUnknown(shape) > 1) {
    InvalidArgument("a .raw file holds no shape, and that of input \"{}\" is {}; give --shape", input.name,
                    input.type.shape);
  }
  return shape;
}

/// `type` with its unknown length or its batch size chosen so that it takes `size` bytes, if that can be done.
std::optional<TensorView> WithSize(TensorView type, size_t size) {
  const size_t unknown = std::find(type.shape.begin(), type.shape.end(), kUnknown) - type.shape.begin();
  if (unknown < type.shape.rank()) {
    type.shape[unknown] = 1;
    type.shape[unknown] = std::max<size_t>(size / std::max<size_t>(type.bytes(), 1), 1);
  } else if (type.bytes() != size && type.shape.rank() > 1) {
    type.shape[0] = 1;
  }
  if (type.bytes() != size) return std::nullopt;
  return type;
}

/// `tensor` has the shape of an input in `layout`, but its elements lie in the other one.
Array FromOtherLayout(TensorView tensor, Layout layout) {
  const int rank = tensor.shape.rank();
  std::vector<int> order{0, 1, 2, 3};
  order.resize(rank);
  std::rotate(order.end() - 3, order.end() - (layout == Layout::kChannelsFirst ? 1 : 2), order.end());
  const Shape wanted = tensor.shape;
  for (int axis = 0; axis < rank; ++axis) tensor.shape[order[axis]] = wanted[axis];
  return Permuted(tensor, order);
}

}  // namespace

Array ReadRaw(Bytes file, const Input& input, const ReadOptions& options) {
  const TensorView native{input.type.dtype, NearlyKnownShape(input)};
  std::optional<TensorView> type = WithSize(native, file.size());
  const std::optional<TensorView> floats = WithSize({DType::kFloat32, native.shape}, file.size());
  if (floats && (!type || options.convert)) type = floats;
  if (!type) {
    InvalidArgument("the file has {} bytes, but input \"{}\" is {}{}", file.size(), input.name, native,
                    native.shape.known() ? fmt::format(", which takes {}", native.bytes()) : "");
  }
  Array array(type->dtype, type->shape);
  std::memcpy(array.view().data, file.data(), file.size());
  if (type->dtype != input.type.dtype) array = Converted(array.view(), input);
  if (options.raw_layout && type->shape.rank() == 4) {
    const Layout layout = LayoutOf(input, options);
    if (layout != *options.raw_layout) return FromOtherLayout(array.view(), layout);
  }
  return array;
}

}  // namespace triga::samples
