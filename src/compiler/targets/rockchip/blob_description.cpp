#include "compiler/targets/rockchip/blob_description.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/as_text.h"
#include "base/error.h"
#include "formats/rknn/operators.h"

namespace triga::rockchip {
namespace {

constexpr size_t kMostDescriptionBytes = 1 << 22;

[[noreturn]] void NotDescribed() {
  InvalidModel(
      "this .rknn file is damaged, encrypted or from a toolkit before version 2; compile the model that it was made "
      "from, with --target");
}

/// The last text that begins with `start`. Its length, of that type, stands in front of it.
template <class Length>
std::string_view CountedText(std::string_view file, std::string_view start) {
  const size_t place = file.rfind(start);
  if (place == file.npos || place < sizeof(Length)) NotDescribed();
  Length length = 0;
  std::memcpy(&length, file.data() + place - sizeof length, sizeof length);
  if (length > std::min(file.size() - place, kMostDescriptionBytes)) NotDescribed();
  return file.substr(place, length);
}

/// Outside its strings, a Python literal differs from JSON only in its few words: True becomes 1, and the others 0.
std::string JsonOfPythonLiteral(std::string_view literal) {
  std::string json;
  bool in_string = false;
  for (std::string_view piece : Split(literal, '\'')) {
    if (in_string) json += fmt::format("\"{}\"", piece);
    while (!in_string && !piece.empty()) {
      const size_t letters = std::min(piece.find_first_not_of("FNTaefilnorsu"), piece.size());
      json += letters <= 1 ? piece.substr(0, 1) : piece.starts_with("True") ? "1" : "0";
      piece.remove_prefix(std::max<size_t>(letters, 1));
    }
    in_string = !in_string;
  }
  return json;
}

// No JSON value is copied below: copying recurses as deeply as the file nests.

BlobPort PortOf(const std::string& name, const nlohmann::json& attributes, const nlohmann::json* listed) {
  BlobPort port{name};
  const auto type = attributes.at("dtype").get<std::string>();
  if (type == "int64" || type == "int32" || type == "bool") port.dtype = ParseDType(type);
  if (listed != nullptr && listed->contains(name)) {
    for (const nlohmann::json& lengths : listed->at(name)) port.shapes.emplace_back(lengths.get<Ints>());
  } else {
    port.shapes.emplace_back(attributes.at("shape").get<Ints>());
  }
  for (const Shape& shape : port.shapes) {
    if (shape.rank() != port.shapes[0].rank() || !shape.known()) NotDescribed();
  }
  if (port.shapes.empty() || name.find('\n') != name.npos) NotDescribed();
  port.channels_last = attributes.value("layout", "") == "nhwc" && port.shapes[0].rank() == 4;
  return port;
}

void ReadPorts(const nlohmann::json& model, BlobDescription& blob) {
  const nlohmann::json* listed = model.contains("dynamic_shapes") ? &model.at("dynamic_shapes") : nullptr;
  std::map<int64_t, BlobPort> inputs;
  std::map<int64_t, BlobPort> outputs;
  size_t sets = 0;
  for (const auto& [name, attributes] : model.at("attrs").items()) {
    std::map<int64_t, BlobPort>& ports = attributes.at("is_output") == 1 ? outputs : inputs;
    const auto [entry, is_new] = ports.emplace(attributes.at("idx").get<int64_t>(), PortOf(name, attributes, listed));
    if (!is_new || (sets != 0 && sets != entry->second.shapes.size())) NotDescribed();
    sets = entry->second.shapes.size();
  }
  for (const auto& [index, port] : inputs) blob.inputs.push_back(port);
  for (const auto& [index, port] : outputs) blob.outputs.push_back(port);
  if (blob.inputs.empty() || blob.outputs.empty()) NotDescribed();
}

}  // namespace

BlobDescription DescribeBlob(Bytes file) try {
  const std::string_view text = AsText(file);
  const auto summary = nlohmann::json::parse(CountedText<uint64_t>(text, "{\"connection\":"));
  BlobDescription blob{summary.at("target_platform").at(0).get<std::string>(),
                       summary.at("version").get<std::string>()};
  if (blob.toolkit.find('\n') != blob.toolkit.npos) NotDescribed();
  if (std::ranges::count(rknn::kChips, blob.chip) == 0) {
    Unsupported("this blob is for {}, and the rknn device is one of {}", blob.chip, Join(rknn::kChips));
  }
  ReadPorts(nlohmann::json::parse(JsonOfPythonLiteral(CountedText<uint32_t>(text, "{'attrs': {"))), blob);
  return blob;
} catch (const nlohmann::json::exception&) {
  NotDescribed();
}

}  // namespace triga::rockchip
