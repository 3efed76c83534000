#include "ir/tensor.h"

#include <algorithm>

#include "base/checked.h"
#include "ir/elements.h"

namespace triga {
namespace {

/// Steps through a quantized tensor's elements, knowing the scale and zero point of each.
class QuantizationCursor {
 public:
  explicit QuantizationCursor(const TensorView& view) : quantization_(view.quantization) {
    if (quantization_ == nullptr || !quantization_->per_axis()) return;
    const int axis = view.shape.Axis(quantization_->axis);
    if (view.shape[axis] != std::ssize(quantization_->scales)) {
      InvalidModel("{} has {} scales along axis {}", view, quantization_->scales.size(), axis);
    }
    run_ = left_ = view.shape.Product(axis + 1, view.shape.rank());
  }

  float scale() const { return quantization_->scales[channel_]; }
  double zero_point() const { return quantization_->zero_points[channel_]; }

  void Advance() {
    if (--left_ > 0) return;
    left_ = run_;
    if (++channel_ == quantization_->scales.size()) channel_ = 0;
  }

 private:
  const Quantization* quantization_;
  int64_t run_ = INT64_MAX;
  int64_t left_ = INT64_MAX;
  size_t channel_ = 0;
};

void Dequantize(std::span<double> values, QuantizationCursor& cursor) {
  for (double& value : values) {
    value = static_cast<float>(value - cursor.zero_point()) * cursor.scale();
    cursor.Advance();
  }
}

/// Divides in float, as ONNX does, so that ties fall the same way. Storing the results saturates them.
void Requantize(std::span<double> values, QuantizationCursor& cursor) {
  for (double& value : values) {
    const float steps = std::rint(static_cast<float>(value) / cursor.scale());
    value = (std::isnan(steps) ? 0 : steps) + cursor.zero_point();
    cursor.Advance();
  }
}

}  // namespace

bool SameQuantization(const Quantization* a, const Quantization* b) { return a == b || (a && b && *a == *b); }

size_t TensorView::bytes() const {
  const int64_t elements = shape.elements();
  if (elements == kUnknown) InvalidModel("the size of {} is needed but not known", *this);
  const int64_t size = CheckedMultiply(elements, static_cast<int64_t>(SizeOf(dtype)));
  if (size > kMaxTensorBytes) {
    Fail(ErrorCode::kLimit, "{} takes {} bytes, and the limit is {}", *this, size, kMaxTensorBytes);
  }
  return size;
}

std::string ToString(const TensorView& view) { return fmt::format("{}{}", view.dtype, view.shape); }

Ints ToInts(const TensorView& view) {
  if (!IsInteger(view.dtype) && view.dtype != DType::kBool) InvalidModel("found {} where integers are needed", view);
  Ints values(view.shape.elements());
  CastElements(view, {DType::kInt64, view.shape, values.data()});
  return values;
}

std::vector<float> ToFloats(const TensorView& view) {
  std::vector<float> values(view.shape.elements());
  ConvertValues(view, {DType::kFloat32, view.shape, values.data()});
  return values;
}

void ConvertValues(const TensorView& from, const TensorView& to) {
  if (from.quantization == nullptr && to.quantization == nullptr) return CastElements(from, to);
  QuantizationCursor source(from);
  QuantizationCursor destination(to);
  const int64_t count = to.shape.elements();
  double buffer[kChunk];
  for (int64_t offset = 0; offset < count; offset += kChunk) {
    const int64_t length = std::min(kChunk, count - offset);
    const std::span values(buffer, length);
    const double* loaded = Load(from, {offset, length}, buffer);
    if (loaded != buffer) std::copy_n(loaded, length, buffer);
    if (from.quantization) Dequantize(values, source);
    if (to.quantization) Requantize(values, destination);
    Store<double>(values, to, offset);
  }
}

Array Array::Copy(const TensorView& view) {
  Array copy(view.dtype, view.shape);
  CopyElements(view, copy.view_);
  copy.view_.quantization = view.quantization;
  return copy;
}

const TensorView& Array::Reset(DType dtype, const Shape& shape) {
  TensorView view{dtype, shape};
  const size_t size = view.bytes();
  view_ = {};
  memory_.Reserve(size);
  view.data = memory_.data();
  return view_ = view;
}

AlignedBytes Array::Release() && {
  if (memory_.size() != view_.bytes()) *this = Copy(view_);
  view_ = {};
  return std::move(memory_);
}

}  // namespace triga
