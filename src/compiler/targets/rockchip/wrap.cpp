#include "compiler/targets/rockchip/wrap.h"

#include <algorithm>

#include "base/as_text.h"
#include "compiler/targets/rockchip/blob_description.h"
#include "compiler/targets/rockchip/compiler.h"
#include "device/flag_option.h"
#include "device/host_compiler.h"
#include "formats/rknn/operators.h"
#include "formats/rknn/program.h"
#include "ir/builder.h"
#include "ir/ops/precompiled.h"
#include "ir/ops/rules.h"

namespace triga::rockchip {
namespace {

class Wrapper final : public Driver {
 public:
  Wrapper(Blob file, rknn::Program program) : file_(std::move(file)), program_(std::move(program)) {}

  DeviceInfo Describe() const override { return DescribeChip(program_.chip); }
  std::vector<std::string> Refusals(const Graph& graph) const override { return RefusalsOfNpu(graph); }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region, const PrepareOptions&) const override {
    std::vector<Rejection> others;
    for (const Node& node : region->nodes) {
      if (!node.op.Is<Precompiled>()) others.push_back({node.origins, "it is no part of the wrapped blob"});
    }
    if (!others.empty()) throw RejectedNodes(std::move(others));
    // Preprocessing can change the order of the region's inputs.
    rknn::Program program = program_;
    const std::vector<TensorId>& operands = region->nodes[0].inputs;
    for (size_t index = 0; index < region->inputs.size(); ++index) {
      program.inputs[index] = program_.inputs[std::ranges::find(operands, region->inputs[index]) - operands.begin()];
    }
    const std::string encoded = rknn::EncodeProgram(program);
    return std::make_unique<ProgramForTarget>(Blob::Copy(std::as_bytes(std::span(encoded))));
  }

 private:
  Blob file_;  ///< Owns the program's blob.
  rknn::Program program_;
};

/// The lengths on which all of `shapes` agree.
Shape CommonShape(std::span<const Shape> shapes) {
  Shape common = shapes[0];
  for (const Shape& shape : shapes) common = Either(common, shape);
  return common;
}

Precompiled OperatorOf(const BlobDescription& blob) {
  Precompiled op{std::string(rknn::kDeviceName)};
  for (size_t set = 0; set < blob.inputs[0].shapes.size(); ++set) {
    for (const auto* ports : {&blob.inputs, &blob.outputs}) {
      for (const BlobPort& port : *ports) {
        op.shapes.push_back(port.shapes[set].rank());
        op.shapes.insert(op.shapes.end(), port.shapes[set].begin(), port.shapes[set].end());
      }
    }
  }
  return op;
}

void TakePixels(BlobPort& input) {
  if (input.shapes[0].rank() != 4 || input.dtype != DType::kFloat32) return;
  input.dtype = DType::kUint8;
  if (std::exchange(input.channels_last, true)) return;
  for (Shape& shape : input.shapes) shape = {shape[0], shape[2], shape[3], shape[1]};
}

}  // namespace

bool IsBlob(Bytes file) { return AsText(file).starts_with("RKNN"); }

WrappedBlob Wrap(const Blob& file, DriverOptions options) {
  BlobDescription blob = DescribeBlob(file.bytes());
  if (TakeFlag(options, std::string(rknn::kDeviceName), "pixels", false))
    std::ranges::for_each(blob.inputs, TakePixels);
  if (!options.empty()) InvalidArgument("wrapping has no option \"{}\"; it has pixels", options.begin()->first);

  WrappedBlob wrapped{.chip = blob.chip};
  rknn::Program program{.chip = blob.chip, .toolkit = blob.toolkit, .blob = file.bytes(), .wrapped = true};
  Graph& graph = wrapped.model.graph;
  Builder builder(graph);
  for (const BlobPort& input : blob.inputs) {
    builder.Input(input.name, input.dtype, CommonShape(input.shapes));
    wrapped.model.inputs.push_back({input.name});
    program.inputs.push_back({input.name, input.channels_last});
    if (!CommonShape(input.shapes).known()) wrapped.shapes.inputs[input.name].shapes = input.shapes;
  }
  builder.SetOrigins({{"RKNN", "blob"}});
  graph.outputs = builder.Add(OperatorOf(blob), graph.inputs, blob.outputs.size());
  for (const BlobPort& output : blob.outputs) {
    graph[graph.outputs[program.outputs.size()]].name = output.name;
    wrapped.model.outputs.push_back({output.name});
    program.outputs.push_back({output.name});
  }
  wrapped.compiler = std::make_shared<Wrapper>(file, std::move(program));
  return wrapped;
}

}  // namespace triga::rockchip
