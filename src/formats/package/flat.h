#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>
#include <vector>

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

/// Copies the bytes, since the verifier does not promise that 8-byte elements are aligned.
template <class T>
std::vector<T> ToVector(const flatbuffers::Vector<T>* stored) {
  std::vector<T> values(stored ? stored->size() : 0);
  if (!values.empty()) std::memcpy(values.data(), stored->Data(), values.size() * sizeof(T));
  return values;
}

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
