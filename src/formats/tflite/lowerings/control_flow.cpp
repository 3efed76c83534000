#include "ir/ops/control_flow.h"

#include <utility>

#include "formats/tflite/lowering.h"
#include "formats/tflite/sources.h"
#include "ir/interpreter.h"
#include "ir/ops/rules.h"
#include "ir/reference_cost.h"

// Operators that call subgraphs or keep variables.
namespace triga::tflite {
namespace {

/// The graph of an If or a Loop, while it is built.
struct Body {
  /// What stands here for a value outside: a new input, or the constant itself.
  Expr Capture(Expr outer) {
    return outer.constant() ? AddConstant(builder, outer.tensor()) : AddInput(builder, outer.tensor());
  }

  std::shared_ptr<const Graph> Finish(const std::vector<Expr>& results) {
    for (const Expr result : results) graph->outputs.push_back(result.id());
    return graph;
  }

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Builder builder{*graph};
};

std::shared_ptr<const Graph> Branch(const Call& call, const Number& subgraph) {
  Body body;
  std::vector<Expr> arguments;
  for (const Expr input : call.Inputs(1)) arguments.push_back(body.Capture(input));
  return body.Finish(call.scope().Inline(call.Get(subgraph), arguments, {body.builder}));
}

std::vector<Expr> Choose(const Call& call) {
  std::vector<Expr> inputs = call.Inputs(1);
  std::erase_if(inputs, [](Expr input) { return input.constant(); });
  inputs.insert(inputs.begin(), call[0]);
  return Apply(If{Branch(call, option::kThenBranch), Branch(call, option::kElseBranch)}, inputs, call.outputs());
}

/// Builds the Loop for a WHILE. The values that its body hands on untouched are fixed, and the others carried.
class WhileLoop {
 public:
  explicit WhileLoop(const Call& call) : call_(call), values_(call.Inputs()) {
    const Subgraph& body = call.scope().import().file.SubgraphAt(call.Get(option::kWhileBody));
    if (body.inputs.size() != values_.size() || body.outputs.size() != values_.size()) {
      InvalidModel("its body does not take and give {} values", values_.size());
    }
    for (size_t index = 0; index < values_.size(); ++index) {
      (body.inputs[index] == body.outputs[index] ? fixed_ : carried_).push_back(index);
    }
    for (const size_t index : carried_) types_.push_back(values_[index].tensor());
  }

  std::vector<Expr> Lower() {
    if (carried_.empty()) return values_;
    std::shared_ptr<const Graph> body;
    while (!body) body = TryBody();
    std::vector<Expr> inputs{Expr(), Condition(values_, call_.scope().destination())};
    for (const size_t index : carried_) inputs.push_back(values_[index]);
    for (const size_t index : fixed_) {
      if (!values_[index].constant()) inputs.push_back(values_[index]);
    }
    const std::vector<Expr> results = Apply(Loop{body, std::ssize(carried_)}, inputs, carried_.size());
    for (size_t place = 0; place < carried_.size(); ++place) values_[carried_[place]] = results[place];
    return values_;
  }

 private:
  Expr Condition(const std::vector<Expr>& values, Destination destination) const {
    const std::vector<Expr> results = call_.scope().Inline(call_.Get(option::kWhileCondition), values, destination);
    if (results.size() != 1) InvalidModel("its condition gives {} values", results.size());
    return results[0].shape() == Shape() ? results[0] : results[0].Reshaped(Ints{});
  }

  /// Files do not say which lengths change from turn to turn. If one does, it is made unknown and this gives null.
  std::shared_ptr<const Graph> TryBody() {
    Body body;
    body.builder.Input("", DType::kInt64, {});
    body.builder.Input("", DType::kBool, {});
    std::vector<Expr> arguments(values_.size());
    for (size_t place = 0; place < carried_.size(); ++place) {
      arguments[carried_[place]] = AddInput(body.builder, types_[place]);
    }
    for (const size_t index : fixed_) arguments[index] = body.Capture(values_[index]);
    const std::vector<Expr> next = call_.scope().Inline(call_.Get(option::kWhileBody), arguments, {body.builder});

    bool steady = true;
    std::vector<Expr> results{Expr()};
    for (size_t place = 0; place < carried_.size(); ++place) {
      results.push_back(next[carried_[place]]);
      const Shape common = Either(types_[place].shape, results.back().shape());
      steady &= common == std::exchange(types_[place].shape, common);
    }
    if (!steady) return nullptr;
    results[0] = Condition(next, {body.builder});
    return body.Finish(results);
  }

  const Call& call_;
  std::vector<Expr> values_;
  std::vector<size_t> carried_;
  std::vector<size_t> fixed_;
  std::vector<Tensor> types_;  ///< Of the carried values, at every turn.
};

std::vector<Expr> Decompose(const Call& call) {
  return call.scope().Inline(call.Get(option::kDecomposition), call.Inputs(), call.scope().destination());
}

void PayToCompute(const Graph& graph, Allowance& allowance) {
  for (const Node& node : graph.nodes) {
    const double steps = ExtraReferenceSteps(graph, node);
    if (steps > kMaxFoldedSteps) Fail(ErrorCode::kLimit, "{} may take too long to run while the model opens", node);
    allowance.Spend(static_cast<size_t>(steps));
    for (const TensorId id : node.outputs) allowance.Spend(graph[id].type().bytes());
  }
}

/// Runs the subgraph now, and takes what it assigns as the variables' first values.
std::vector<Expr> InitializeVariables(const Call& call) {
  Body body;
  Variables assigned(body.builder);
  call.scope().Inline(call.Get(option::kInitializer), {}, {body.builder, &assigned});
  std::vector<Expr> values;
  for (const auto& [name, value] : assigned.current()) values.push_back(value);
  const Graph& initializer = *body.Finish(values);
  PayToCompute(initializer, *call.scope().import().file.allowance);
  std::vector<Array> arrays = Interpret(initializer, {});
  for (auto array = arrays.begin(); const auto& [name, value] : assigned.current()) {
    Tensor first{name, value.dtype(), array->view().shape, value.tensor().quantization};
    first.data = Blob(std::move(*array++).Release());
    call.scope().variables().Initialize(name, std::move(first));
  }
  return {};
}

Expr NameVariable(const Call& call) {
  std::vector<char> name = call.Get(option::kVariableContainer);
  if (!name.empty()) name.push_back('/');
  for (const char letter : call.Get(option::kVariableName)) name.push_back(letter);
  call.scope().NameHandle(call.OutputTensor(0), {name.begin(), name.end()});
  return {};
}

Expr ReadVariable(const Call& call) { return call.scope().variables().Read(call.scope().VariableOf(call.TensorOf(0))); }

std::vector<Expr> AssignVariable(const Call& call) {
  call.scope().variables().Assign(call.scope().VariableOf(call.TensorOf(0)), call[1]);
  return {};
}

constexpr Lowering kControlFlowLowerings[] = {
    {"IF", Choose},
    {"WHILE", [](const Call& call) { return WhileLoop(call).Lower(); }},
    {"STABLEHLO_COMPOSITE", Decompose},
    {"CALL_ONCE", InitializeVariables},
    {"VAR_HANDLE", NameVariable},
    {"READ_VARIABLE", ReadVariable},
    {"ASSIGN_VARIABLE", AssignVariable},
};

}  // namespace

std::span<const Lowering> ControlFlowLowerings() { return kControlFlowLowerings; }

}  // namespace triga::tflite
