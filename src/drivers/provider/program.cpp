#include "drivers/provider/program.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"

namespace triga::provider {
namespace {

/// Packages hold this, in the byte order of every processor that Triga runs on. A change needs another `format`.
struct Header {
  uint64_t format = Hash("triga provider program 1");
  uint64_t hardware = 0;
  uint64_t region = 0;
  uint64_t checksum = 0;
};

class Hasher {
 public:
  uint64_t value() const { return value_; }

  template <class T>
  void Add(const T* values, size_t count) {
    if (values != nullptr) value_ = Hash(std::as_bytes(std::span(values, count)), value_);
  }
  void Add(int64_t number) { Add(&number, 1); }
  void Add(const char* text) { Add(text, text != nullptr ? std::strlen(text) : 0); }

  void Add(const triga_driver_tensor& tensor) {
    for (const int64_t number : {tensor.type, tensor.rank, tensor.is_constant, tensor.quantized_axis}) Add(number);
    Add(tensor.shape, std::max(tensor.rank, 0));
    Add(tensor.scales, tensor.scale_count);
    Add(tensor.zero_points, tensor.scale_count);
    if (tensor.bytes < TRIGA_DRIVER_LARGE_CONSTANT) Add(static_cast<const std::byte*>(tensor.data), tensor.bytes);
  }

 private:
  uint64_t value_ = 0;
};

Header HeaderFor(const triga_driver_graph& region, const std::string& hardware, Bytes model) {
  Hasher hasher;
  hasher.Add(region.inputs, region.input_count);
  hasher.Add(region.outputs, region.output_count);
  for (const triga_driver_node* node : std::span(region.nodes, region.node_count)) {
    hasher.Add(static_cast<int64_t>(Fingerprint(region, *node)));
    hasher.Add(node->inputs, node->input_count);
    hasher.Add(node->outputs, node->output_count);
  }
  return {.hardware = Hash(hardware), .region = hasher.value(), .checksum = Hash(model)};
}

}  // namespace

uint64_t Fingerprint(const triga_driver_graph& graph, const triga_driver_node& node) {
  Hasher hasher;
  hasher.Add(node.op);
  for (const triga_driver_attribute* attribute : std::span(node.attributes, node.attribute_count)) {
    hasher.Add(attribute->name);
    hasher.Add(attribute->integers, attribute->count);
    hasher.Add(attribute->floats, attribute->count);
    hasher.Add(attribute->text);
  }
  for (const std::span ids : {std::span(node.inputs, node.input_count), std::span(node.outputs, node.output_count)}) {
    for (const int32_t id : ids) {
      hasher.Add(std::ranges::find(ids, id) - ids.begin());
      if (id != TRIGA_DRIVER_OMITTED) hasher.Add(*graph.tensors[id]);
    }
  }
  return hasher.value();
}

std::string ProgramHeader(const triga_driver_graph& region, const std::string& hardware, Bytes model) {
  const Header header = HeaderFor(region, hardware, model);
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

Bytes ModelInProgram(const triga_driver_region& region, const std::string& hardware) {
  if (region.program_bytes < sizeof(Header)) Fail(ErrorCode::kDevice, "the program is cut short");
  Header found;
  std::memcpy(&found, region.program, sizeof found);
  const Bytes model = Bytes(static_cast<const std::byte*>(region.program), region.program_bytes).subspan(sizeof found);
  const Header wanted = HeaderFor(*region.graph, hardware, model);
  if (found.format != wanted.format) Fail(ErrorCode::kDevice, "the program is not one of this driver's");
  if (found.checksum != wanted.checksum) Fail(ErrorCode::kDevice, "the program is damaged");
  if (found.hardware != wanted.hardware) Fail(ErrorCode::kDevice, "the program was not compiled for {}", hardware);
  if (found.region != wanted.region) Fail(ErrorCode::kDevice, "the program was compiled from another region");
  return model;
}

}  // namespace triga::provider
