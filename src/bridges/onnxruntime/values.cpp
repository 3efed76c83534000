#include "bridges/onnxruntime/values.h"

#include "bridges/common/boundary.h"

namespace triga::bridge {
namespace {

std::vector<int64_t> ShapeOf(ort::Api api, const ort::TensorInfo* info) {
  std::vector<int64_t> shape(api.Get<size_t>(ort::kGetDimensionsCount, info));
  api.Call(ort::kGetDimensions, info, shape.data(), shape.size());
  return shape;
}

int32_t ElementTypeOf(ort::Api api, const ort::TensorInfo* info) {
  return static_cast<int32_t>(api.Get<ort::ElementType>(ort::kGetTensorElementType, info));
}

}  // namespace

HostTensor ReadTensor(ort::Api api, const ort::Value* value) {
  const auto info = api.Make(ort::kReleaseTensorTypeAndShapeInfo, ort::kGetTensorTypeAndShape, value);
  const auto size = api.Get<size_t>(ort::kGetTensorSizeInBytes, value);
  const auto* data = static_cast<const char*>(api.Get<const void*>(ort::kGetTensorData, value));
  return {ElementTypeOf(api, info.get()), ShapeOf(api, info.get()), {size > 0 ? data : "", size}};
}

HostValue ReadValue(ort::Api api, const ort::ValueInfo* info) {
  if (info == nullptr) return {};
  HostValue value{api.Get<const char*>(ort::kValueName, info)};
  value.overridable = api.Get<bool>(ort::kValueHasDefault, info);
  if (value.overridable || api.Get<bool>(ort::kValueIsConstant, info)) {
    value.constant = api.Get<const ort::Value*>(ort::kValueInitializer, info);
  }
  const ort::TypeInfo* type = nullptr;
  api[ort::kReleaseStatus](api[ort::kValueType](info, &type));
  const auto* tensor = type ? api.Get<const ort::TensorInfo*>(ort::kCastTypeInfoToTensorInfo, type) : nullptr;
  if (tensor == nullptr) return value;
  value.element_type = ElementTypeOf(api, tensor);
  if (api[ort::kTensorHasShape](tensor)) value.shape = ShapeOf(api, tensor);
  return value;
}

void RequirePassable(const HostValue& value) {
  constexpr int32_t kString = 8;
  // A constant travels inside the file, where the reader widens types such as int4.
  const bool narrow = !value.constant && value.element_type > static_cast<int32_t>(ort::ElementType::kUint64);
  if (value.element_type == 0 || value.element_type == kString || narrow) {
    Decline('"' + value.name + "\" is not a tensor of bool, 8- to 64-bit integers, float16, float32 or float64");
  }
  if (value.shape && value.shape->size() > TRIGA_MAX_RANK) Decline('"' + value.name + "\" has too many axes");
}

}  // namespace triga::bridge
