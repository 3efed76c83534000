#pragma once

#include <optional>

#include "isolation/wire/codec.h"

// A graph and its weights cross the boundary once, in a file that the sender can no longer change. The host maps it, so
// what it has validated stays valid.
namespace triga::isolation {

class PackedParcel {
 public:
  enum class Contents : uint8_t { kOutline, kWithWeights };

  PackedParcel(const Graph& graph, Contents contents, const Blob& saved = {});

  Offset<wire::Parcel> Write(Writer& writer) const;
  int descriptor() const { return file_.get(); }

 private:
  wire::Extent structure_;
  std::vector<wire::Extent> constants_;
  std::optional<wire::Extent> saved_;
  os::Descriptor file_;
};

class ReceivedParcel {
 public:
  /// Maps `file`, and reads none of it.
  ReceivedParcel(const wire::Parcel& parcel, const os::Descriptor& file);

  /// What it holds, counting twice what two constants share.
  uint64_t bytes() const { return bytes_; }
  const Blob& saved() const { return saved_; }
  /// Validated.
  Graph Decode() const;

 private:
  Blob Part(const Blob& file, const wire::Extent& extent);

  uint64_t bytes_ = 0;
  Blob structure_;
  std::vector<Blob> constants_;
  Blob saved_;
};

}  // namespace triga::isolation
