#include <map>

#include "base/os/file.h"
#include "base/rounding.h"
#include "base/version.h"
#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"
#include "formats/package/package.h"
#include "formats/package/pieces.h"
#include "formats/package/preamble.h"
#include "header_generated.h"
#include "ir/custom_op_names.h"

namespace triga::package {
namespace {

using flatbuffers::Offset;

/// Writes each segment as it comes, then the header that lists them, and last the preamble that points to that.
class Writer {
 public:
  explicit Writer(const std::string& path) : file_(path) { file_.Write(std::as_bytes(std::span(&preamble_, 1))); }

  void Write(Model model, const std::vector<Extra>& extras);

 private:
  /// Pads the file to a whole page, and returns its size.
  uint64_t StartPage() {
    static constexpr std::array<std::byte, kPageBytes> kZeros{};
    const auto end = static_cast<int64_t>(file_.size());
    file_.Write(std::span(kZeros).first(RoundUp(end, kPageBytes) - end));
    return file_.size();
  }

  /// Equal contents, such as tied embeddings, share a segment.
  uint32_t AddSegment(const Blob& data) {
    const uint64_t checksum = SegmentChecksum(data);
    const auto [place, added] = indices_.try_emplace({data.size(), checksum}, segments_.size());
    if (added) {
      segments_.emplace_back(StartPage(), data.size(), checksum);
      ForEachPiece(data, [this](Bytes piece) { file_.Write(piece); });
    }
    return place->second;
  }

  Offset<schema::StoredGraph> Add(Graph graph) {
    EncodedGraph encoded = EncodeGraph(graph);
    graph = {};
    const uint32_t structure = AddSegment(encoded.structure);
    std::vector<uint32_t> constants;
    for (Blob& constant : encoded.segments) constants.push_back(AddSegment(std::exchange(constant, {})));
    return schema::CreateStoredGraph(header_, structure, header_.CreateVector(constants));
  }

  template <class Range>
  auto AddAll(const Range& values) {
    return WriteTables(header_, values, [this](const auto& value) { return this->Add(value); });
  }

  Offset<flatbuffers::String> Add(const std::string& text) { return header_.CreateString(text); }

  Offset<schema::Port> Add(const Port& port) {
    const auto name = Add(port.name);
    return schema::CreatePort(header_, name, AddAll(port.axis_names));
  }

  Offset<schema::Property> Add(const std::pair<const std::string, std::string>& property) {
    const auto key = Add(property.first);
    return schema::CreateProperty(header_, key, Add(property.second));
  }

  Offset<schema::Extra> Add(const Extra& extra) {
    const auto kind = Add(extra.kind);
    const auto device = Add(extra.device);
    const auto target = Add(extra.target);
    const auto key = Add(extra.key);
    return schema::CreateExtra(header_, kind, device, target, key, AddSegment(extra.data));
  }

  void Finish() {
    const Bytes header = FinishedBytes(header_);
    preamble_.format_version = kFormatVersion;
    preamble_.header_size = header_.GetSize();
    preamble_.header_offset = StartPage();
    preamble_.header_checksum = Hash(header);
    preamble_.checksum = preamble_.Checksum();
    file_.Write(header);
    file_.Overwrite(0, std::as_bytes(std::span(&preamble_, 1)));
    file_.Commit();
  }

  os::FileWriter file_;
  Preamble preamble_;
  flatbuffers::FlatBufferBuilder header_;
  std::vector<schema::Segment> segments_;
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> indices_;  ///< By size and checksum.
};

void Writer::Write(Model model, const std::vector<Extra>& extras) {
  const std::set<std::string> needed = CustomOpsOf(model.graph);
  const auto graph = Add(std::move(model.graph));
  const auto states = model.states.empty() ? 0 : Add(Graph{.tensors = std::move(model.states)});
  const auto inputs = AddAll(model.inputs);
  const auto outputs = AddAll(model.outputs);
  const auto metadata = AddAll(model.metadata);
  const auto labels = AddAll(model.labels);
  const auto custom_ops = AddAll(needed);
  const auto stored_extras = AddAll(extras);
  const auto producer = Add(fmt::format("triga {}", Version()));
  const auto segments = header_.CreateVectorOfStructs(segments_);
  header_.Finish(schema::CreateHeader(header_, producer, segments, graph, states, inputs, outputs, metadata, labels,
                                      custom_ops, stored_extras));
  Finish();
}

}  // namespace

void Write(const std::string& path, Model model, std::vector<Extra> extras) {
  Writer(path).Write(std::move(model), extras);
}

}  // namespace triga::package
