#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

#include "base/allowance.h"
#include "base/blob.h"
#include "base/error.h"

// What the graph and the header both need of FlatBuffers.
namespace triga::package {

/// The root table of `buffer`, with every offset checked. `what` names it in the error.
template <class Root>
const Root& VerifiedRoot(const Blob& buffer, std::string_view what) {
  constexpr uint32_t kMostDepth = 8;
  if (buffer.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) InvalidModel("{} is malformed: it is over 2 GiB", what);
  const auto* bytes = reinterpret_cast<const uint8_t*>(buffer.Aligned(sizeof(uint64_t)));
  // A table takes four bytes at least, so a buffer that names more reaches some of them again and again.
  flatbuffers::Verifier verifier(bytes, buffer.size(), kMostDepth, static_cast<uint32_t>(buffer.size() / 4));
  if (!bytes || !verifier.VerifyBuffer<Root>(nullptr)) InvalidModel("{} is malformed", what);
  return *flatbuffers::GetRoot<Root>(bytes);
}

/// Calls `visit` with a copy of each number or struct, since the verifier does not promise that they are aligned.
template <class Stored>
void ForEachElement(const flatbuffers::Vector<Stored>& stored, const auto& visit) {
  for (size_t index = 0; index < stored.size(); ++index) {
    std::remove_const_t<std::remove_pointer_t<Stored>> element;
    std::memcpy(&element, stored.Data() + index * sizeof element, sizeof element);
    visit(element);
  }
}

/// Copies vectors and texts out of a verified buffer, within its allowance: any number of tables may share one.
class Copier {
 public:
  explicit Copier(size_t buffer_bytes) : allowance_(buffer_bytes) {}

  /// Copies the bytes, since the verifier does not promise that 8-byte elements are aligned.
  template <class T>
  std::vector<T> operator()(const flatbuffers::Vector<T>* stored) {
    if (!stored || stored->size() == 0) return {};
    allowance_.Spend(stored->size() * sizeof(T));
    std::vector<T> values(stored->size());
    std::memcpy(values.data(), stored->Data(), values.size() * sizeof(T));
    return values;
  }

  std::string operator()(const flatbuffers::String* text) { return allowance_.Copy(flatbuffers::GetStringView(text)); }

  std::vector<std::string> operator()(const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* stored) {
    std::vector<std::string> texts;
    allowance_.Spend(stored->size() * sizeof(std::string));
    for (const flatbuffers::String* text : *stored) texts.push_back((*this)(text));
    return texts;
  }

 private:
  Allowance allowance_;
};

/// A vector of the tables that `write` makes of each value.
template <class Range, class Write>
auto WriteTables(flatbuffers::FlatBufferBuilder& builder, const Range& values, Write write) {
  std::vector<decltype(write(*values.begin()))> tables;
  for (const auto& value : values) tables.push_back(write(value));
  return builder.CreateVector(tables);
}

inline Bytes FinishedBytes(const flatbuffers::FlatBufferBuilder& builder) {
  return std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
}

}  // namespace triga::package
