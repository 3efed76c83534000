#include <array>
#include <map>
#include <numeric>

#include "drivers/cpu/lowering.h"
#include "ir/interpreter.h"
#include "ir/ops/conversion.h"

// Any function of one 8-bit tensor, however many nodes spell it, as a table of 256 bytes.
namespace triga::cpu {
namespace {

constexpr int64_t kEntries = 256;
constexpr size_t kMostFormulaNodes = 8;

/// Element-wise nodes that read nothing but `input`, each other and single constants.
class Formula {
 public:
  Formula(const Lowering& lowering, TensorId input) : lowering_(lowering), values_{input} {}

  const std::vector<NodeId>& nodes() const { return nodes_; }

  bool TryAdd(NodeId id) {
    const Node& node = lowering_.graph.nodes[id];
    const bool dequantizes = node.op.Is<Cast>() && IsFloat32(lowering_[node.outputs[0]]);
    if (!node.op.Is<Unary>() && !node.op.Is<Binary>() && !node.op.Is<Quantize>() && !dequantizes) return false;
    const auto is_usable = [&](TensorId operand) {
      const Tensor& tensor = lowering_[operand];
      return Has(values_, operand) || (tensor.constant() && tensor.shape.elements() == 1);
    };
    if (!HasEncoding(lowering_[node.outputs[0]]) || !std::all_of(node.inputs.begin(), node.inputs.end(), is_usable)) {
      return false;
    }
    nodes_.push_back(id);
    values_.push_back(node.outputs[0]);
    return true;
  }

  /// Adds readers of its values while it can, then drops nodes until it ends in bytes and nothing else leaves it.
  void Complete() {
    while (nodes_.size() < kMostFormulaNodes && TryAddReader()) continue;
    while (!nodes_.empty() && !IsClosed()) {
      nodes_.pop_back();
      values_.pop_back();
    }
  }

  void Tabulate(uint8_t* table) const {
    std::map<TensorId, Array> arrays;
    const auto column = [&](TensorId id) {
      TensorView view = arrays.try_emplace(id, lowering_[id].dtype, Shape{kEntries}).first->second.view();
      view.quantization = lowering_[id].quantization.get();
      return view;
    };
    std::iota(column(values_[0]).as<uint8_t>(), column(values_[0]).as<uint8_t>() + kEntries, 0);
    for (const NodeId id : nodes_) {
      const Node& node = lowering_.graph.nodes[id];
      std::vector<TensorView> operands;
      for (const TensorId input : node.inputs) {
        operands.push_back(Has(values_, input) ? column(input) : lowering_[input].view());
        if (!Has(values_, input)) operands.back().shape = {};
      }
      EvaluateNode(node, operands, std::vector{column(node.outputs[0])});
    }
    std::copy_n(column(values_.back()).as<uint8_t>(), kEntries, table);
  }

 private:
  static bool Has(const std::vector<int32_t>& ids, int32_t id) {
    return std::find(ids.begin(), ids.end(), id) != ids.end();
  }

  bool TryAddReader() {
    for (size_t index = 1; index < values_.size(); ++index) {
      for (const NodeId reader : lowering_.uses.readers(values_[index])) {
        if (reader > nodes_.back() && lowering_.IsFree(reader) && TryAdd(reader)) return true;
      }
    }
    return false;
  }

  bool IsClosed() const {
    const auto stays_inside = [&](TensorId value) {
      const std::vector<NodeId>& readers = lowering_.uses.readers(value);
      return !lowering_.uses.IsOutput(value) &&
             std::all_of(readers.begin(), readers.end(), [&](NodeId reader) { return Has(nodes_, reader); });
    };
    return IsQuantizedBytes(lowering_[values_.back()]) &&
           std::all_of(values_.begin() + 1, values_.end() - 1, stays_inside);
  }

  const Lowering& lowering_;
  std::vector<TensorId> values_;  ///< The input, then each node's output.
  std::vector<NodeId> nodes_;
};

}  // namespace

std::unique_ptr<Layer> LowerTable(Lowering& lowering, const Node& node) {
  const auto varies = [&](TensorId id) { return id != kNone && !lowering[id].constant(); };
  const auto found = std::find_if(node.inputs.begin(), node.inputs.end(), varies);
  if (found == node.inputs.end() || !IsQuantizedBytes(lowering[*found])) return nullptr;
  const TensorId input = *found;
  Formula formula(lowering, input);
  if (!formula.TryAdd(lowering.uses.producer(node.outputs[0]))) return nullptr;
  formula.Complete();
  if (formula.nodes().empty()) return nullptr;

  for (size_t index = 1; index < formula.nodes().size(); ++index) lowering.Absorb(formula.nodes()[index]);
  const uint8_t* table = lowering.weights.Keep<uint8_t>(kEntries, [&](uint8_t* out) { formula.Tabulate(out); });
  const Node& last = lowering.graph.nodes[formula.nodes().back()];
  const TensorId output = last.outputs[0];
  const auto look_up = [=, kernel = lowering.kernels.look_up](const Frame& frame, int64_t first, int64_t count) {
    kernel(table, frame.At<uint8_t>(input) + first, frame.At<uint8_t>(output) + first, count);
  };
  const auto bind = [=](const Binding& binding) {
    const Partition parts = Partition::AmongThreads(binding.ShapeOf(output).elements(), 0.25, binding.threads);
    const auto run = [=](const Frame& frame) {
      frame.threads.For(parts.parts,
                        [&](int64_t index, int) { look_up(frame, parts[index].begin, parts[index].size()); });
    };
    return Work{.run = run, .may_overwrite = input};
  };
  const auto bind_lines = [=](const Binding& binding) -> std::optional<LineWork> {
    const Shape& shape = binding.ShapeOf(output);
    if (binding.ShapeOf(input) != shape) return std::nullopt;
    const auto run = [=, height = shape[1], length = shape.Product(2, 4)](const Frame& frame, int64_t image,
                                                                          Interval lines) {
      look_up(frame, (image * height + lines.begin) * length, lines.size() * length);
    };
    return LineWork{run, {{input, {shape[1], shape[1]}}}, shape[0], shape[1]};
  };
  auto layer = MakeLayer("table", last, bind, bind_lines);
  layer->inputs = {input};
  return layer;
}

}  // namespace triga::cpu
