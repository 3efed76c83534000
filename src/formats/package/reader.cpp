#include <algorithm>

#include "base/rounding.h"
#include "base/version.h"
#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"
#include "formats/package/package.h"
#include "formats/package/pieces.h"
#include "formats/package/preamble.h"
#include "header_generated.h"
#include "ir/ops/rules.h"

namespace triga::package {
namespace {

template <class T>
using Tables = flatbuffers::Vector<flatbuffers::Offset<T>>;

[[noreturn]] void FailAltered(std::string_view cause) {
  InvalidModel("the package is damaged or was altered: {}; copy or compile it again", cause);
}

[[noreturn]] void FailTruncated(uint64_t size, uint64_t needed) {
  InvalidModel("the package is truncated: it has {} bytes and needs {}; copy or compile it again", size, needed);
}

bool AllZero(Bytes bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](std::byte byte) { return byte == std::byte{0}; });
}

uint64_t NextPage(uint64_t offset) { return RoundUp(static_cast<int64_t>(offset), kPageBytes); }

Preamble ReadPreamble(Bytes file) {
  if (!IsPackage(file)) InvalidModel("this is not a Triga package, or its first bytes are damaged");
  if (file.size() < kPageBytes) FailTruncated(file.size(), kPageBytes);
  Preamble preamble;
  std::memcpy(&preamble, file.data(), sizeof(Preamble));
  if (preamble.format_version > kFormatVersion) {
    Unsupported(
        "the package has format version {}, which is newer than the {} that Triga {} reads; "
        "update Triga here, or compile the model with this release",
        preamble.format_version, kFormatVersion, Version());
  }
  if (preamble.checksum != preamble.Checksum() || !AllZero(file.first(kPageBytes).subspan(sizeof(Preamble)))) {
    FailAltered("its first page does not match its checksum");
  }
  if (preamble.header_offset > file.size() || preamble.header_size > file.size() - preamble.header_offset) {
    FailTruncated(file.size(), preamble.header_offset + preamble.header_size);
  }
  if (const uint64_t surplus = file.size() - preamble.header_offset - preamble.header_size) {
    FailAltered(fmt::format("{} bytes follow its end", surplus));
  }
  return preamble;
}

/// The segment's bytes, which are verified when first read, along with the padding after them.
Blob VerifiedOnRead(const Blob& file, const schema::Segment& segment) {
  const Blob pages = file.Slice(segment.offset(), NextPage(segment.size()));
  return Blob::Lazy(segment.size(), [pages, segment] {
    Blob data = pages.Slice(0, segment.size());
    if (SegmentChecksum(data) != segment.checksum() || !AllZero(pages.bytes().subspan(segment.size()))) {
      FailAltered(fmt::format("the {} bytes at offset {} do not match their checksum", pages.size(), segment.offset()));
    }
    return data;
  });
}

/// The segments must fill the file from the first page to the header, so that no byte escapes a checksum.
std::vector<Segment> ReadSegments(const Blob& file, const schema::Header& header, uint64_t end) {
  std::vector<Segment> segments;
  uint64_t offset = kPageBytes;
  ForEachElement(*header.segments(), [&](const schema::Segment& stored) {
    if (stored.offset() != offset || stored.size() > end) FailAltered("its segments are out of place");
    segments.push_back({offset, stored.checksum(), VerifiedOnRead(file, stored)});
    offset += NextPage(stored.size());
  });
  if (offset != end) FailAltered("its segments are out of place");
  return segments;
}

const Blob& SegmentAt(const std::vector<Segment>& segments, uint32_t index) {
  if (index >= segments.size()) InvalidModel("the package names segment {}, and has {}", index, segments.size());
  return segments[index].data;
}

Graph ReadGraph(const schema::StoredGraph& stored, const std::vector<Segment>& segments) {
  EncodedGraph encoded{SegmentAt(segments, stored.structure())};
  for (const uint32_t index : *stored.constants()) encoded.segments.push_back(SegmentAt(segments, index));
  try {
    return DecodeGraph(encoded);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) throw;
    Unsupported("{}; the package needs a newer release than Triga {}", error.what(), Version());
  }
}

/// `ids` are the graph's inputs or outputs: those of the ports, then those of the states.
std::vector<Port> ReadPorts(const Tables<schema::Port>& stored, const Model& model, const std::vector<TensorId>& ids,
                            Copier& copy) {
  if (stored.size() + model.states.size() != ids.size()) InvalidModel("the package's ports do not match its graph");
  std::vector<Port> ports;
  for (const schema::Port* port : stored) {
    const Shape& shape = model.graph[ids[ports.size()]].shape;
    ports.push_back({copy(port->name()), copy(port->axis_names())});
    if (port->axis_names()->size() != static_cast<size_t>(shape.rank())) ports.back().axis_names.clear();
  }
  return ports;
}

void CheckStates(const Model& model) {
  for (size_t index = 0; index < model.states.size(); ++index) {
    const Tensor& state = model.states[index];
    if (!state.constant()) InvalidModel("the state \"{}\" has no first value", state.name);
    const Tensor& input = model.graph[model.graph.inputs[model.inputs.size() + index]];
    const Tensor& output = model.graph[model.graph.outputs[model.outputs.size() + index]];
    if (input.dtype != state.dtype || output.dtype != state.dtype || !Compatible(input.shape, state.shape)) {
      InvalidModel("the state \"{}\" is {}, but is read as {} and written as {}", state.name, state.type(),
                   input.type(), output.type());
    }
  }
}

Model ReadModel(const schema::Header& header, const std::vector<Segment>& segments, Copier& copy) {
  Model model{.graph = ReadGraph(*header.graph(), segments), .labels = copy(header.labels())};
  if (header.states()) model.states = ReadGraph(*header.states(), segments).tensors;
  model.inputs = ReadPorts(*header.inputs(), model, model.graph.inputs, copy);
  model.outputs = ReadPorts(*header.outputs(), model, model.graph.outputs, copy);
  CheckStates(model);
  for (const schema::Property* entry : *header.metadata()) model.metadata[copy(entry->key())] = copy(entry->value());
  return model;
}

}  // namespace

bool IsPackage(Bytes file) {
  const size_t compared = std::min(file.size(), kMagic.size());
  return compared > 1 && std::memcmp(file.data(), kMagic.data(), compared) == 0;
}

Package Read(const Blob& file) {
  const Preamble preamble = ReadPreamble(file.bytes());
  const Blob header_bytes = file.Slice(preamble.header_offset, preamble.header_size);
  if (Hash(header_bytes.bytes()) != preamble.header_checksum) FailAltered("its header does not match its checksum");
  const auto& header = VerifiedRoot<schema::Header>(header_bytes, "the package's header");

  Copier copy(header_bytes.size());
  Package package{.custom_ops = copy(header.custom_ops()),
                  .digest = preamble.header_checksum,
                  .format_version = preamble.format_version,
                  .producer = header.producer()->str(),
                  .segments = ReadSegments(file, header, preamble.header_offset)};
  package.model = ReadModel(header, package.segments, copy);
  for (const schema::Extra* extra : *header.extras()) {
    package.extras.push_back({copy(extra->kind()), copy(extra->device()), copy(extra->target()), copy(extra->key()),
                              SegmentAt(package.segments, extra->segment())});
  }
  return package;
}

void Verify(const Package& package) {
  for (const Segment& segment : package.segments) {
    segment.data.bytes();
    segment.data.Evict();
  }
}

}  // namespace triga::package
