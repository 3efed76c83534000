#include "drivers/cpu/layers/chain.h"

#include "drivers/cpu/layers/strided.h"
#include "ir/ops/conversion.h"

// Chains of element-wise nodes, run a block at a time so that the values between them never leave L1.
namespace triga::cpu {
namespace {

constexpr size_t kMostInputs = 6;
constexpr size_t kMostNodes = 8;
constexpr int64_t kBlockElements = 1024;
constexpr int64_t kByteBlockElements = 16384;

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
    may_nest = inputs;
    may_nest.push_back(outputs[0]);
  }

  Work Bind(const Binding& binding) const override {
    const TensorView& output = binding[outputs[0]];
    Work work{.scratch_bytes = scratch_bytes(),
              .operations = static_cast<double>(output.shape.elements() * std::ssize(instructions_))};
    const auto same_size = std::find_if(inputs.begin(), inputs.end(), [&](TensorId id) {
      return binding[id].bytes() == output.bytes() && binding[id].dtype == output.dtype;
    });
    if (same_size != inputs.end()) work.may_overwrite = *same_size;
    Plan plan = PlanAxes(AxesOf(binding));
    const int64_t blocks = plan.count();
    const Partition tasks =
        Partition::AmongThreads(blocks, work.operations / static_cast<double>(blocks) / 2, binding.threads);
    work.run = [this, plan = std::move(plan), tasks, &kernels = binding.kernels](const Frame& frame) {
      ForEach(frame, tasks, [&](int64_t block, int thread) { RunBlock(kernels, frame, plan, block, {}, thread); });
    };
    return work;
  }

  std::optional<LineWork> BindLines(const Binding& binding) const override {
    const std::vector<Axis> axes = AxesOf(binding);
    const Axis image_axis = axes[0];
    const Axis line_axis = axes[1];
    LineWork work{.images = image_axis.length, .lines = line_axis.length, .scratch_bytes = scratch_bytes()};
    for (const TensorId input : inputs) {
      if (binding.ShapeOf(input) == binding.ShapeOf(outputs[0]))
        work.reads.push_back({input, {work.lines, work.lines}});
    }
    work.run = [=, this, plan = PlanAxes(std::span(axes).subspan(2)), &kernels = binding.kernels](
                   const Frame& frame, int64_t image, Interval lines) {
      for (int64_t line = lines.begin; line < lines.end; ++line) {
        Offsets start;
        for (size_t index = 0; index < start.size(); ++index) {
          start[index] = image * image_axis.steps[index] + line * line_axis.steps[index];
        }
        for (int64_t block = 0; block < plan.count(); ++block) RunBlock(kernels, frame, plan, block, start, 0);
      }
    };
    return work;
  }

 private:
  static constexpr size_t kOutput = kMostInputs;  ///< Its place among the operands that are walked.
  using Axis = Loops<kOutput + 1>::Axis;
  using Offsets = Loops<kOutput + 1>::Offsets;

  /// result = function(a), or function(a binary b). Values are numbered with the inputs first, then the results.
  struct Instruction {
    TensorId result;
    std::array<size_t, 2> operands = {};
    const Binary* binary = nullptr;
    Function function;
  };

  struct Plan {
    int64_t count() const { return outer.count() * blocks.rows * blocks.columns; }

    Loops<kOutput + 1> outer;
    Axis rows;
    Axis columns;
    Extent block;
    Extent blocks;
  };

  size_t scratch_bytes() const { return (kMostInputs + instructions_.size()) * kBlockElements * sizeof(float); }

  /// The output's axes. An operand that is broadcast along one has a step of 0.
  std::vector<Axis> AxesOf(const Binding& binding) const {
    const Shape& shape = binding.ShapeOf(outputs[0]);
    std::vector<Axis> axes;
    for (const int64_t length : shape) axes.push_back({length});
    const auto walk = [&](size_t operand, TensorId id) {
      const View view = View::Of(binding, id);
      for (int axis = 0; axis < view.shape.rank(); ++axis) {
        axes[axis + shape.rank() - view.shape.rank()].steps[operand] = view.shape[axis] > 1 ? view.strides[axis] : 0;
      }
    };
    for (size_t index = 0; index < inputs.size(); ++index) walk(index, inputs[index]);
    walk(kOutput, outputs[0]);
    return axes;
  }

  Plan PlanAxes(std::span<const Axis> axes) const {
    Plan plan;
    for (const Axis& axis : axes) plan.outer.Add(axis);
    plan.columns = plan.outer.RemoveInnermost();
    plan.rows = plan.outer.RemoveInnermost();
    const int64_t most = CombinesBytes(plan) ? kByteBlockElements : kBlockElements;
    plan.block.columns = std::min(plan.columns.length, most);
    plan.block.rows = std::min(plan.rows.length, most / plan.block.columns);
    plan.blocks = {CeilDiv(plan.rows.length, plan.block.rows), CeilDiv(plan.columns.length, plan.block.columns)};
    return plan;
  }

  /// Whether the chain is one Add or Mul of bytes, for which there is a kernel that needs no floats in memory.
  bool CombinesBytes(const Plan& plan) const {
    const Instruction& only = instructions_[0];
    if (instructions_.size() > 1 || !only.binary || !IsBoundsOnly(only.function) || !IsByteType(output_.dtype))
      return false;
    const auto suits = [&](size_t input) {
      return encodings_[input].dtype == output_.dtype && plan.columns.steps[input] == 1;
    };
    return (only.binary->kind == BinaryKind::kAdd || only.binary->kind == BinaryKind::kMul) &&
           suits(only.operands[0]) && suits(only.operands[1]);
  }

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

  void RunBlock(const Kernels& kernels, const Frame& frame, const Plan& plan, int64_t block, const Offsets& start,
                int thread) const {
    const int64_t outer = block / (plan.blocks.rows * plan.blocks.columns);
    const int64_t row = block / plan.blocks.columns % plan.blocks.rows * plan.block.rows;
    const int64_t column = block % plan.blocks.columns * plan.block.columns;
    const Extent extent{std::min(plan.block.rows, plan.rows.length - row),
                        std::min(plan.block.columns, plan.columns.length - column)};
    const auto buffer = [&](size_t value) {
      return Rows<float>{frame.Scratch<float>(thread) + value * kBlockElements, extent.columns};
    };

    const Offsets offsets = plan.outer.OffsetsOf(outer);
    const auto address = [&](size_t operand, TensorId id, DType dtype) {
      const int64_t within = row * plan.rows.steps[operand] + column * plan.columns.steps[operand];
      return frame.At(id) + (start[operand] + offsets[operand] + within) * SizeOf(dtype);
    };
    const Rows<void> out{address(kOutput, outputs[0], output_.dtype), plan.rows.steps[kOutput]};
    if (CombinesBytes(plan)) {
      const auto bytes = [&](size_t input) {
        return ByteOperand{{address(input, inputs[input], output_.dtype), plan.rows.steps[input]}, encodings_[input]};
      };
      const auto& [result, operands, binary, function] = instructions_[0];
      return kernels.combine_bytes(binary->kind, bytes(operands[0]), bytes(operands[1]), out, extent, output_,
                                   BoundsOf(function, output_));
    }

    std::array<Operand, kMostInputs + kMostNodes> values;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const int64_t step = plan.rows.steps[index];
      const bool repeated = plan.columns.steps[index] == 0 && extent.columns > 1;
      const std::byte* data = address(index, inputs[index], encodings_[index].dtype);
      values[index] = {{reinterpret_cast<const float*>(data), step}, repeated};
      if (encodings_[index].dtype == DType::kFloat32) continue;
      const Extent distinct{step == 0 ? 1 : extent.rows, repeated ? 1 : extent.columns};
      kernels.dequantize({data, step}, buffer(index), distinct, encodings_[index]);
      values[index].rows = {buffer(index).data, step == 0 ? 0 : extent.columns};
    }

    const bool quantizes = output_.dtype != DType::kFloat32;
    Operand result;
    for (size_t index = 0; index < instructions_.size(); ++index) {
      const bool writes_output = !quantizes && index + 1 == instructions_.size();
      const Rows<float> to =
          writes_output ? Rows<float>{static_cast<float*>(out.data), out.step} : buffer(kMostInputs + index);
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
    if (quantizes) kernels.quantize(result.rows, out, extent, output_, divides_);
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
