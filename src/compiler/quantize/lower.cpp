#include "compiler/quantize/lower.h"

#include <utility>

#include "compiler/quantize/layer.h"
#include "compiler/quantize/weights.h"
#include "ir/builder.h"
#include "ir/ops/conversion.h"
#include "ir/ops/reshaping.h"

namespace triga::quantize {
namespace {

/// Absent for float32.
using Storage = std::optional<Encoding>;

bool Same(const Storage& a, const Storage& b) {
  return a && b ? a->bits == b->bits && a->scale == b->scale && a->offset == b->offset : !a && !b;
}

void SetStorage(Tensor& tensor, const Storage& storage) {
  tensor.dtype = !storage ? DType::kFloat32 : storage->bits == 8 ? DType::kUint8 : DType::kUint16;
  tensor.quantization = nullptr;
  if (storage) {
    tensor.quantization =
        std::make_shared<const Quantization>(Quantization{{storage->scale}, {static_cast<int32_t>(-storage->offset)}});
  }
}

class Lowering {
 public:
  Lowering(const Calibration& calibration, const Precisions& precisions)
      : calibration_(calibration),
        source_(calibration.graph()),
        plan_(calibration.plan()),
        precisions_(precisions),
        result_{source_},
        builder_(result_.graph),
        storage_(source_.tensors.size()),
        copies_(source_.tensors.size()) {}

  QuantizedGraph Run() && {
    result_.graph.nodes.clear();
    for (NodeId id = 0; id < std::ssize(source_.nodes); ++id) LowerNode(id);
    for (TensorId& output : result_.graph.outputs) output = As(output, std::nullopt);
    return std::move(result_);
  }

 private:
  void LowerNode(NodeId id) {
    Node node = source_.nodes[id];
    const TensorId output = node.outputs[0];
    if (plan_.IsStored(output))
      storage_[output] = calibration_.EncodingOf(output, precisions_.at(plan_.LayerOf(output)));

    if (WeightedLayer::Of(source_, node)) {
      LowerWeighted(id, node);
    } else if (!node.op.Is<ShapeOf>()) {
      // A node that moves elements needs them stored as its result is. One that computes takes any integers.
      const bool moves = node.op.traits().reads == Reads::kElements && plan_.IsStored(output);
      const bool computes = node.op.traits().reads == Reads::kValues && storage_[output];
      const size_t data = DataOperands(node).size();
      for (size_t index = 0; index < node.inputs.size(); ++index) {
        if (node.inputs[index] == kNone || (computes && index < data)) continue;
        node.inputs[index] = As(node.inputs[index], moves && index < data ? storage_[output] : std::nullopt);
      }
    }
    if (storage_[output]) {
      SetStorage(result_.graph[output], storage_[output]);
      result_.tensors.push_back({output, output, id});
    }
    builder_.Append(std::move(node));
  }

  void LowerWeighted(NodeId id, Node& node) {
    const Precision precision = precisions_.at(id);
    const TensorId input = node.inputs[WeightedLayer::kInput];
    const TensorId weights = node.inputs[WeightedLayer::kWeights];
    const Storage wanted = plan_.IsStored(input) ? storage_[input] : calibration_.EncodingOf(input, precision);
    if (precision != Precision::kFloat32) QuantizeWeights(result_.graph, node, calibration_, wanted);

    const size_t tensors = result_.graph.tensors.size();
    const TensorId converted = node.inputs[WeightedLayer::kInput] = As(input, wanted);
    if (result_.graph.tensors.size() > tensors)
      result_.tensors.push_back({input, converted, plan_.uses().producer(input)});
    if (node.inputs[WeightedLayer::kWeights] != weights) {
      result_.tensors.push_back({weights, node.inputs[WeightedLayer::kWeights], id});
    }
  }

  /// The values of a tensor of the source, stored as `wanted`. Converts them once for all who ask.
  TensorId As(TensorId id, const Storage& wanted) {
    if (Same(storage_[id], wanted)) return id;
    for (const auto& [storage, copy] : copies_[id]) {
      if (Same(storage, wanted)) return copy;
    }
    const TensorId copy = result_.graph.AddTensor({});
    SetStorage(result_.graph[copy], wanted);
    builder_.Append({wanted ? Op(Quantize{}) : Op(Cast{}), {id}, {copy}});
    return copies_[id].emplace_back(wanted, copy).second;
  }

  const Calibration& calibration_;
  const Graph& source_;
  const Plan& plan_;
  const Precisions& precisions_;
  QuantizedGraph result_;
  Builder builder_;
  std::vector<Storage> storage_;
  std::vector<std::vector<std::pair<Storage, TensorId>>> copies_;
};

}  // namespace

QuantizedGraph Lower(const Calibration& calibration, const Precisions& precisions) {
  return Lowering(calibration, precisions).Run();
}

}  // namespace triga::quantize
