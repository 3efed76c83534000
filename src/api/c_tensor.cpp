#include "api/c_tensor.h"

#include <algorithm>

#include "base/error.h"

namespace triga {

static_assert(TRIGA_MAX_RANK == kMaxRank);
static_assert(TRIGA_FLOAT32 == static_cast<int>(DType::kFloat32) && TRIGA_BOOL == static_cast<int>(DType::kBool));

triga_tensor ToC(const TensorView& view) {
  triga_tensor tensor{.dtype = static_cast<triga_dtype>(view.dtype),
                      .rank = view.shape.rank(),
                      .data = view.data,
                      .size = view.data != nullptr ? view.bytes() : 0};
  std::ranges::copy(view.shape, tensor.shape);
  return tensor;
}

TensorView TypeFromC(const triga_tensor& tensor) {
  if (tensor.dtype < TRIGA_FLOAT32 || tensor.dtype > TRIGA_BOOL) InvalidArgument("{} is no triga_dtype", tensor.dtype);
  if (tensor.rank < 0 || tensor.rank > kMaxRank) {
    InvalidArgument("the rank is {}, but must be from 0 to {}", tensor.rank, kMaxRank);
  }
  const std::span lengths(tensor.shape, tensor.rank);
  if (std::ranges::any_of(lengths, [](int64_t length) { return length < 0; })) {
    InvalidArgument("the shape [{}] has a negative length", Join(lengths, ","));
  }
  return {static_cast<DType>(tensor.dtype), Shape(lengths)};
}

TensorView FromC(const triga_tensor& tensor) {
  TensorView view = TypeFromC(tensor);
  if (tensor.size != view.bytes())
    InvalidArgument("{} has {} bytes, but {} are given", view, view.bytes(), tensor.size);
  view.data = tensor.data;
  return view;
}

}  // namespace triga
