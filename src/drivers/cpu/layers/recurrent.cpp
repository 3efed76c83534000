#include "ir/ops/recurrent.h"

#include <numeric>

#include "drivers/cpu/layers/matrices.h"

// LSTM and GRU in their usual forms. Others take the reference loop.
namespace triga::cpu {
namespace {

bool IsUsual(const Graph& graph, const Node& node) {
  const Recurrent& op = *node.op.As<Recurrent>();
  const Recurrent usual;
  const TensorId new_bias = node.input(Recurrent::kNewBias);
  return (op.cell == Cell::kLstm || (op.cell == Cell::kGru && op.reset_after_product)) && !op.couple_input_and_forget &&
         op.gate_clip == 0 && op.gate == usual.gate && op.candidate == usual.candidate && op.output == usual.output &&
         node.input(Recurrent::kPeepholes) == kNone && node.input(Recurrent::kLengths) == kNone &&
         graph.IsConstant(node.inputs[Recurrent::kWeights]) &&
         graph[node.inputs[Recurrent::kWeights]].shape.elements() > 0 &&
         (new_bias == kNone || graph.IsConstant(new_bias));
}

class RecurrentLayer final : public Layer {
 public:
  RecurrentLayer(Lowering& lowering, const Node& node)
      : kernels_(lowering.kernels), node_(node), op_(*node.op.As<Recurrent>()) {
    name = op_.cell == Cell::kLstm ? "lstm" : "gru";
    inputs = {node.inputs[Recurrent::kProjected], node.input(Recurrent::kInitialHidden),
              node.input(Recurrent::kInitialCell)};
    outputs = node.outputs;
    const Tensor& weights = lowering[node.inputs[Recurrent::kWeights]];
    const int64_t size = weights.shape[1];
    panels_ = Panels::Of(size, weights.shape[0], kernels_.lanes, kernels_.panel_vectors);
    WeightMatrix matrix{weights, 0, panels_.columns, size, Ints(size)};
    std::iota(matrix.depth_offsets.begin(), matrix.depth_offsets.end(), 0);
    weights_ = lowering.weights.Keep<float>(panels_.elements(),
                                            [&](float* out) { PackPanels(matrix, panels_, 1, lowering.threads, out); });
    bias_ = lowering.weights.Keep<float>(panels_.padded_columns(), [&](float* out) {
      std::fill_n(out, panels_.padded_columns(), 0.0f);
      const TensorId new_bias = op_.cell == Cell::kGru ? node.input(Recurrent::kNewBias) : kNone;
      if (new_bias != kNone) CopyBias(&lowering[new_bias], 0, size, size, out + 2 * size);
    });
  }

  Work Bind(const Binding& binding) const override {
    const Shape& shape = binding.ShapeOf(node_.inputs[Recurrent::kProjected]);
    const int64_t steps = shape[0];
    const double sequence_operations = 2.0 * static_cast<double>(steps * panels_.depth * panels_.columns);
    const Partition batches = Partition{shape[1], 1}.EvenFor(
        UsefulThreads(sequence_operations * static_cast<double>(shape[1]) / (2 * kernels_.lanes), binding.threads));
    return {.run =
                [=, this](const Frame& frame) {
                  frame.threads.For(batches.parts, [&](int64_t part, int thread) {
                    Run(frame, {steps, batches.total}, batches[part], frame.Scratch<float>(thread));
                  });
                },
            .scratch_bytes = batches.largest() * (panels_.columns + 2 * panels_.depth) * sizeof(float),
            .operations = sequence_operations * static_cast<double>(batches.total)};
  }

 private:
  /// `sequences` of an input whose extent is steps by sequences.
  void Run(const Frame& frame, Extent extent, Interval sequences, float* from_state) const {
    const int64_t size = panels_.depth;
    const int64_t first = sequences.begin * size;
    const int64_t count = sequences.size() * size;
    float* hidden = from_state + sequences.size() * panels_.columns;
    float* cell = hidden + count;
    const auto start = [&](size_t operand, float* state) {
      const float* initial = frame.At<float>(node_.input(operand));
      initial ? std::copy_n(initial + first, count, state) : std::fill_n(state, count, 0.0f);
    };
    start(Recurrent::kInitialHidden, hidden);
    start(Recurrent::kInitialCell, cell);

    const auto step_cell = op_.cell == Cell::kLstm ? kernels_.lstm_cell : kernels_.gru_cell;
    const Bounds cell_bounds = op_.cell_clip > 0 ? Bounds{-op_.cell_clip, op_.cell_clip} : Bounds{};
    for (int64_t turn = 0; turn < extent.rows; ++turn) {
      const int64_t step = op_.reverse ? extent.rows - 1 - turn : turn;
      const float* from_input = frame.At<float>(node_.inputs[Recurrent::kProjected]) +
                                (step * extent.columns + sequences.begin) * panels_.columns;
      MultiplyRows(kernels_, {hidden, size}, sequences.size(), weights_, panels_,
                   {{from_state, panels_.columns}, bias_});
      for (int64_t row = 0; row < sequences.size(); ++row) {
        step_cell({from_input + row * panels_.columns, from_state + row * panels_.columns, hidden + row * size,
                   cell + row * size, size, cell_bounds});
      }
      std::copy_n(hidden, count, frame.At<float>(outputs[0]) + step * extent.columns * size + first);
    }
    if (outputs.size() > 1) std::copy_n(hidden, count, frame.At<float>(outputs[1]) + first);
    if (outputs.size() > 2) std::copy_n(cell, count, frame.At<float>(outputs[2]) + first);
  }

  const Kernels& kernels_;
  const Node& node_;
  const Recurrent& op_;
  Panels panels_;
  const float* weights_;
  const float* bias_;
};

}  // namespace

std::unique_ptr<Layer> LowerRecurrent(Lowering& lowering, const Node& node) {
  if (!node.op.Is<Recurrent>() || !IsFloat32(lowering[node.inputs[0]]) || !IsUsual(lowering.graph, node))
    return nullptr;
  return std::make_unique<RecurrentLayer>(lowering, node);
}

}  // namespace triga::cpu
