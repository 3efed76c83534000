#include "ir/interpreter.h"

#include "ir/fit.h"

namespace triga {
namespace {

/// One run of one graph.
class Frame final : public DynamicContext {
 public:
  Frame(const Graph& graph, const Cancellation* cancellation)
      : graph_(graph), uses_(graph), cancellation_(cancellation), owned_(graph.tensors.size()) {
    for (const Tensor& tensor : graph.tensors) values_.push_back(tensor.type());
  }

  std::vector<Array> Execute(std::span<const TensorView> inputs) {
    CheckInputsFit(graph_, inputs);
    for (size_t index = 0; index < inputs.size(); ++index) {
      values_[graph_.inputs[index]].shape = inputs[index].shape;
      values_[graph_.inputs[index]].data = inputs[index].data;
    }
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      CheckCancellation();
      node_ = &graph_.nodes[id];
      ExecuteNode();
      for (const TensorId input : node_->inputs) {
        if (input != kNone && uses_.readers(input).back() == id && !uses_.IsOutput(input)) owned_[input] = {};
      }
    }
    std::vector<Array> results;
    for (const TensorId output : graph_.outputs) results.push_back(Array::Copy(ValueOf(output)));
    return results;
  }

  TensorView Allocate(size_t index, const Shape& shape) override {
    const TensorId id = node_->outputs[index];
    values_[id].data = owned_[id].Reset(values_[id].dtype, shape).data;
    values_[id].shape = shape;
    return values_[id];
  }

  std::span<const TensorView> Run(const Graph& body, std::span<const TensorView> inputs) override {
    CheckCancellation();
    std::swap(results_, earlier_results_);
    results_.arrays = Interpret(body, inputs, cancellation_);
    results_.views.clear();
    for (const Array& array : results_.arrays) results_.views.push_back(array.view());
    return results_.views;
  }

 private:
  struct BodyResults {
    std::vector<Array> arrays;
    std::vector<TensorView> views;
  };

  void CheckCancellation() const {
    if (cancellation_) cancellation_->Check();
  }

  TensorView ValueOf(TensorId id) const {
    if (id == kNone) return {};
    return graph_[id].constant() ? graph_[id].view() : values_[id];
  }

  void ExecuteNode() {
    std::vector<TensorView> inputs;
    for (const TensorId input : node_->inputs) inputs.push_back(ValueOf(input));
    if (node_->op.dynamic()) return EvaluateNode(*node_, inputs, *this);

    std::vector<TensorView> outputs;
    for (const TensorId output : node_->outputs) outputs.push_back(values_[output]);
    InferNode(*node_, inputs, outputs);
    CheckOutputsFit(graph_, *node_, outputs);
    for (size_t index = 0; index < outputs.size(); ++index) outputs[index] = Allocate(index, outputs[index].shape);
    EvaluateNode(*node_, inputs, outputs);
  }

  const Graph& graph_;
  const Uses uses_;
  const Cancellation* cancellation_;
  std::vector<TensorView> values_;
  std::vector<Array> owned_;
  const Node* node_ = nullptr;
  BodyResults results_;
  BodyResults earlier_results_;
};

}  // namespace

std::vector<Array> Interpret(const Graph& graph, std::span<const TensorView> inputs, const Cancellation* cancellation) {
  return Frame(graph, cancellation).Execute(inputs);
}

}  // namespace triga
