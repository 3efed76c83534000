#include "isolation/wire/parcel.h"

#include "base/checked.h"
#include "base/os/shared_memory.h"
#include "device/outline.h"
#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"

namespace triga::isolation {
namespace {

constexpr uint64_t kWithheld = std::numeric_limits<uint64_t>::max();
constexpr size_t kPageBytes = 4096;

}  // namespace

PackedParcel::PackedParcel(const Graph& graph, Contents contents, const Blob& saved) {
  os::FrozenFileWriter writer;
  const auto append = [&](const Blob& part, size_t alignment) {
    const wire::Extent extent(writer.Append(part.bytes(), alignment), part.size());
    part.Evict();
    return extent;
  };
  const package::EncodedGraph encoded = package::EncodeGraph(graph);
  structure_ = append(encoded.structure, kAlignment);
  for (const Blob& constant : encoded.segments) {
    const bool withheld = contents == Contents::kOutline && IsLargeConstant(constant.size());
    constants_.push_back(withheld ? wire::Extent(kWithheld, constant.size()) : append(constant, kAlignment));
  }
  if (saved) saved_ = append(saved, kPageBytes);
  file_ = std::move(writer).Freeze();
}

Offset<wire::Parcel> PackedParcel::Write(Writer& writer) const {
  return wire::CreateParcelDirect(writer, &structure_, &constants_, saved_ ? &*saved_ : nullptr);
}

ReceivedParcel::ReceivedParcel(const wire::Parcel& parcel, const os::Descriptor& file) {
  const Blob mapped = os::MapFrozenFile(file);
  structure_ = Part(mapped, *parcel.structure());
  package::ForEachElement(*parcel.constants(), [&](const wire::Extent& extent) {
    constants_.push_back(extent.offset() == kWithheld ? WithheldConstant(extent.size()) : Part(mapped, extent));
  });
  if (parcel.saved() != nullptr) saved_ = Part(mapped, *parcel.saved());
  bytes_ = std::max<uint64_t>(bytes_, mapped.size());
}

Blob ReceivedParcel::Part(const Blob& file, const wire::Extent& extent) {
  Blob part = file.Slice(extent.offset(), extent.size());
  bytes_ = CheckedAdd(bytes_, part.size());
  return part;
}

Graph ReceivedParcel::Decode() const { return package::DecodeGraph({structure_, constants_}); }

}  // namespace triga::isolation
