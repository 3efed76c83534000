#include "drivers/cpu/layers/chain.h"

#include "drivers/cpu/layers/strided.h"
#include "ir/ops/conversion.h"

// Chains of element-wise nodes, run a block at a time so that the values between them never leave L1.
namespace triga::cpu {
namespace {

constexpr size_t kMostInputs = 6;
constexpr size_t kMostNodes = 8;
constexpr int64_t kBlockElements = 1024;

class Chain final : public Layer {
 public:
  Chain(const Graph& graph, const std::vector<const Node*>& chain)
      : output_(EncodingOf(graph[chain.back()->outputs[0]])) {
    name = output_.dtype == DType::kFloat32 ? "element-wise" : "element-wise, quantized";
    outputs = chain.back()->outputs;
    for (const Node* node : chain) {
      Instruction instruction{.result = node->outputs[0]};
      for (size_t index = 0; index < node->inputs.size(); ++index)
        instruction.operands[index] = ValueOf(graph, node->inputs[index]);
      if (const Unary* unary = node->op.As<Unary>()) instruction.function = unary->function;
      if ((instruction.binary = node->op.As<Binary>())) instruction.function = instruction.binary->activation;
      instructions_.push_back(instruction);
    }
    divides_ = chain.back()->op.Is<Quantize>();
  }

  Work Bind(const Binding& binding) const override {
    const Shape& shape = binding.ShapeOf(outputs[0]);
    Work work{.scratch_bytes = (kMostInputs + instructions_.size()) * kBlockElements * sizeof(float),
              .operations = static_cast<double>(shape.elements() * std::ssize(instructions_))};
    std::array<Shape, kMostInputs> strides;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const TensorView& input = binding[inputs[index]];
      strides[index] = BroadcastStrides(input.shape, shape);
      if (input.bytes() == binding[outputs[0]].bytes() && input.dtype == output_.dtype && work.may_overwrite == kNone) {
        work.may_overwrite = inputs[index];
      }
    }
    Plan plan;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      Axis added{shape[axis]};
      for (size_t index = 0; index < inputs.size(); ++index) added.steps[index] = strides[index][axis];
      plan.outer.Add(added);
    }
    plan.columns = plan.outer.RemoveInnermost();
    plan.rows = plan.outer.RemoveInnermost();
    plan.block.columns = std::min(plan.columns.length, kBlockElements);
    plan.block.rows = std::min(plan.rows.length, kBlockElements / plan.block.columns);
    plan.blocks = {CeilDiv(plan.rows.length, plan.block.rows), CeilDiv(plan.columns.length, plan.block.columns)};
    const int64_t blocks = plan.outer.count() * plan.blocks.rows * plan.blocks.columns;
    const Partition tasks =
        Partition::AmongThreads(blocks, work.operations / static_cast<double>(blocks) / 2, binding.threads);
    work.run = [this, plan = std::move(plan), tasks, &kernels = binding.kernels](const Frame& frame) {
      ForEach(frame, tasks, [&](int64_t block, int thread) { RunBlock(kernels, frame, plan, block, thread); });
    };
    return work;
  }

 private:
  using Axis = Loops<kMostInputs>::Axis;

  /// result = function(a), or function(a binary b). Values are numbered with the inputs first, then the results.
  struct Instruction {
    TensorId result;
    std::array<size_t, 2> operands = {};
    const Binary* binary = nullptr;
    Function function;
  };

  struct Plan {
    Loops<kMostInputs> outer;
    Axis rows;
    Axis columns;
    Extent block;
    Extent blocks;
  };

  size_t ValueOf(const Graph& graph, TensorId id) {
    for (size_t index = 0; index < instructions_.size(); ++index) {
      if (instructions_[index].result == id) return kMostInputs + index;
    }
    const size_t index = std::find(inputs.begin(), inputs.end(), id) - inputs.begin();
    if (index == inputs.size()) {
      inputs.push_back(id);
      encodings_.push_back(EncodingOf(graph[id]));
    }
    return index;
  }

  void RunBlock(const Kernels& kernels, const Frame& frame, const Plan& plan, int64_t block, int thread) const {
    const int64_t outer = block / (plan.blocks.rows * plan.blocks.columns);
    const int64_t row = block / plan.blocks.columns % plan.blocks.rows * plan.block.rows;
    const int64_t column = block % plan.blocks.columns * plan.block.columns;
    const Extent extent{std::min(plan.block.rows, plan.rows.length - row),
                        std::min(plan.block.columns, plan.columns.length - column)};
    const auto buffer = [&](size_t value) {
      return Rows<float>{frame.Scratch<float>(thread) + value * kBlockElements, extent.columns};
    };

    std::array<Operand, kMostInputs + kMostNodes> values;
    const auto offsets = plan.outer.OffsetsOf(outer);
    for (size_t index = 0; index < inputs.size(); ++index) {
      const int64_t step = plan.rows.steps[index];
      const bool repeated = plan.columns.steps[index] == 0 && extent.columns > 1;
      const int64_t offset = offsets[index] + row * step + column * plan.columns.steps[index];
      const std::byte* data = frame.At(inputs[index]) + offset * SizeOf(encodings_[index].dtype);
      values[index] = {{reinterpret_cast<const float*>(data), step}, repeated};
      if (encodings_[index].dtype == DType::kFloat32) continue;
      const Extent distinct{step == 0 ? 1 : extent.rows, repeated ? 1 : extent.columns};
      kernels.dequantize({data, step}, buffer(index), distinct, encodings_[index]);
      values[index].rows = {buffer(index).data, step == 0 ? 0 : extent.columns};
    }

    const int64_t first = (outer * plan.rows.length + row) * plan.columns.length + column;
    std::byte* out = frame.At(outputs[0]) + first * SizeOf(output_.dtype);
    const bool quantizes = output_.dtype != DType::kFloat32;
    Operand result;
    for (size_t index = 0; index < instructions_.size(); ++index) {
      const bool writes_output = !quantizes && index + 1 == instructions_.size();
      const Rows<float> to =
          writes_output ? Rows<float>{reinterpret_cast<float*>(out), plan.columns.length} : buffer(kMostInputs + index);
      const Instruction& instruction = instructions_[index];
      result = values[instruction.operands[0]];
      if (instruction.binary) {
        kernels.binary(instruction.binary->kind)(result, values[instruction.operands[1]], to, extent);
        result = {{to.data, to.step}};
      }
      if (!instruction.function.identity() || (writes_output && !instruction.binary)) {
        ApplyFunction(kernels, instruction.function, result.rows, to,
                      {extent.rows, result.repeated ? 1 : extent.columns});
        result.rows = {to.data, to.step};
      }
      values[kMostInputs + index] = result;
    }
    if (quantizes) kernels.quantize(result.rows, {out, plan.columns.length}, extent, output_, divides_);
  }

  std::vector<Encoding> encodings_;
  std::vector<Instruction> instructions_;
  Encoding output_;
  bool divides_;  ///< Whether the model itself asks for the quantizing, and so for ONNX's rounding.
};

bool IsChainable(const Lowering& lowering, const Node& node) {
  const Binary* binary = node.op.As<Binary>();
  const bool dequantizes = node.op.Is<Cast>() && IsFloat32(lowering[node.outputs[0]]);
  if (!node.op.Is<Unary>() && !node.op.Is<Quantize>() && !dequantizes &&
      !(binary && lowering.kernels.binary(binary->kind))) {
    return false;
  }
  const auto is_encoded = [&](TensorId id) { return HasEncoding(lowering[id]); };
  return is_encoded(node.outputs[0]) && std::all_of(node.inputs.begin(), node.inputs.end(), is_encoded);
}

}  // namespace

bool MayBeEqual(const Shape& a, const Shape& b) {
  const auto may_be_equal = [](int64_t x, int64_t y) { return x == y || x == kUnknown || y == kUnknown; };
  return !a.ranked() || !b.ranked() || std::equal(a.begin(), a.end(), b.begin(), b.end(), may_be_equal);
}

std::unique_ptr<Layer> MakeChain(const Graph& graph, const std::vector<const Node*>& nodes) {
  return std::make_unique<Chain>(graph, nodes);
}

std::unique_ptr<Layer> LowerChain(Lowering& lowering, const Node& node) {
  if (!IsChainable(lowering, node)) return nullptr;
  std::vector<const Node*> chain = {&node};
  for (size_t inputs = node.inputs.size(); chain.size() < kMostNodes && inputs < kMostInputs;) {
    const TensorId link = chain.back()->outputs[0];
    const NodeId id = lowering.uses.OnlyReader(link);
    if (!IsFloat32(lowering[link]) || !lowering.IsFree(id)) break;
    // A result that is then broadcast would be computed again for each copy.
    const Node& next = lowering.graph.nodes[id];
    if (!IsChainable(lowering, next) || !MayBeEqual(lowering[link].shape, lowering[next.outputs[0]].shape)) break;
    lowering.Absorb(id);
    chain.push_back(&next);
    inputs += next.inputs.size() - 1;
  }
  return MakeChain(lowering.graph, chain);
}

}  // namespace triga::cpu
