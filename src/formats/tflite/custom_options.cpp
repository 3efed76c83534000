#include "formats/tflite/custom_options.h"

// Keeps FlexBuffers header-only.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include <flatbuffers/flexbuffers.h>

#include <optional>

namespace triga::tflite {
namespace {

bool IsWhole(flexbuffers::Reference value) { return value.IsIntOrUint() || value.IsBool(); }

template <class List>
std::optional<Attribute::Value> NumbersOf(const List& list) {
  Ints integers;
  std::vector<float> reals;
  for (size_t index = 0; index < list.size(); ++index) {
    if (!IsWhole(list[index]) && !list[index].IsFloat()) return std::nullopt;
    if (IsWhole(list[index])) integers.push_back(list[index].AsInt64());
    reals.push_back(list[index].AsFloat());
  }
  return integers.size() == reals.size() ? Attribute::Value(integers) : reals;
}

std::optional<Attribute::Value> ValueOf(flexbuffers::Reference value) {
  if (IsWhole(value)) return value.AsInt64();
  if (value.IsFloat()) return value.AsFloat();
  if (value.IsString()) return value.AsString().str();
  if (value.IsTypedVector()) return NumbersOf(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return NumbersOf(value.AsFixedTypedVector());
  if (value.IsUntypedVector()) return NumbersOf(value.AsVector());
  return std::nullopt;
}

}  // namespace

std::vector<Attribute> ReadCustomOptions(Bytes options) {
  if (options.empty()) return {};
  const Blob aligned = Blob::Copy(options);
  const auto* bytes = reinterpret_cast<const uint8_t*>(aligned.bytes().data());
  const bool sound = options.size() < FLATBUFFERS_MAX_BUFFER_SIZE && flexbuffers::VerifyBuffer(bytes, options.size());
  if (!sound || !flexbuffers::GetRoot(bytes, options.size()).IsMap()) {
    return {{"options", std::string(bytes, bytes + options.size())}};
  }
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes, options.size()).AsMap();
  std::vector<Attribute> attributes;
  for (size_t index = 0; index < std::min(map.size(), map.Keys().size()); ++index) {
    if (auto value = ValueOf(map.Values()[index])) attributes.push_back({map.Keys()[index].AsKey(), std::move(*value)});
  }
  return attributes;
}

}  // namespace triga::tflite
