#pragma once

#include <optional>
#include <string>
#include <vector>

#include "foreign/onnxruntime/provider.h"

namespace triga::bridge {

struct HostValue {
  std::string name;                           ///< Empty for an omitted operand.
  int32_t element_type = 0;                   ///< 0 unless it is known to be a tensor.
  std::optional<std::vector<int64_t>> shape;  ///< If its rank is known.
  const ort::Value* constant = nullptr;
  bool overridable = false;  ///< Whether a run may give another value than `constant`.
};

struct HostTensor {
  int32_t element_type = 0;
  std::vector<int64_t> shape;
  std::string_view bytes;
};

using HostValues = std::vector<HostValue>;

template <class Owner, class Element>
std::vector<const Element*> ListOf(ort::Api api, ort::ListEntries<Owner, Element> list, const Owner* owner) {
  std::vector<const Element*> elements(api.Get<size_t>(list.count, owner));
  if (!elements.empty()) api.Call(list.fill, owner, elements.data(), elements.size());
  return elements;
}

HostTensor ReadTensor(ort::Api api, const ort::Value* value);

/// `info` may be null.
HostValue ReadValue(ort::Api api, const ort::ValueInfo* info);

template <class Owner>
HostValues ReadValues(ort::Api api, ort::ListEntries<Owner, ort::ValueInfo> list, const Owner* owner) {
  HostValues values;
  for (const ort::ValueInfo* info : ListOf(api, list, owner)) values.push_back(ReadValue(api, info));
  return values;
}

/// Declines a value that cannot pass between ONNX Runtime and Triga.
void RequirePassable(const HostValue& value);

}  // namespace triga::bridge
