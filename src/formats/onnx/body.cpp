#include "formats/onnx/body.h"

#include <algorithm>

#include "base/error.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/rules.h"

namespace triga::onnx {

Exprs Joined(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Expr Body::Capture(Expr outer) {
  if (!outer) return outer;
  Expr& inner = inner_[outer.id()];
  if (inner) return inner;
  inner = {builder_, graph_.AddTensor(outer.tensor())};
  if (!outer.constant()) captured_.push_back(outer);
  return inner;
}

std::shared_ptr<const Graph> Body::Finish(const Exprs& outputs, const Exprs& captured) {
  for (const Expr outer : captured) graph_.inputs.push_back(Capture(outer).id());
  for (const Expr output : outputs) {
    if (!output) InvalidModel("an output of its graph is omitted");
    graph_.outputs.push_back(output.id());
  }
  return std::make_shared<const Graph>(std::move(graph_));
}

Exprs BuildIf(Expr condition, Branch then_branch, Branch else_branch) {
  Body then_body(condition.builder());
  Body else_body(condition.builder());
  const Exprs then_outputs = then_branch(then_body);
  const Exprs else_outputs = else_branch(else_body);
  for (const Expr outer : else_body.captured()) then_body.Capture(outer);
  const Exprs captured = then_body.captured();
  const If op{then_body.Finish(then_outputs, captured), else_body.Finish(else_outputs, captured)};
  return Apply(op, Joined({condition}, captured), then_outputs.size());
}

Exprs BuildLoop(Expr most_turns, Expr condition, const Exprs& carried, LoopTurn turn) {
  std::vector<Shape> shapes;
  for (const Expr value : carried) shapes.push_back(value.shape());
  while (true) {
    Body body((most_turns ? most_turns : condition).builder());
    Exprs inputs = {body.Input(DType::kInt64, {}), body.Input(DType::kBool, {})};
    for (size_t index = 0; index < carried.size(); ++index) {
      inputs.push_back(body.Input(carried[index].dtype(), shapes[index]));
    }
    const Exprs outputs = turn(body, inputs);
    if (outputs.size() <= carried.size()) InvalidModel("its body has too few outputs for {} states", carried.size());

    const std::vector<Shape> assumed = shapes;
    for (size_t index = 0; index < carried.size(); ++index) {
      shapes[index] = Either(shapes[index], outputs[1 + index].shape());
    }
    if (shapes != assumed) continue;
    const Exprs captured = body.captured();
    const Loop op{body.Finish(outputs, captured), std::ssize(carried)};
    return Apply(op, Joined(Joined({most_turns, condition}, carried), captured), outputs.size() - 1);
  }
}

Exprs BuildScan(const Exprs& carried, const Exprs& scanned, LoopTurn turn) {
  if (scanned.empty()) InvalidModel("it has nothing to scan");
  return BuildLoop(scanned[0].Length(0).Squeezed(0), {}, carried, [&](Body& body, const Exprs& inputs) {
    Exprs operands(inputs.begin() + 2, inputs.end());
    for (const Expr whole : scanned) operands.push_back(body.Capture(whole).Gathered(0, inputs[0]));
    return Joined({inputs[1]}, turn(body, operands));
  });
}

}  // namespace triga::onnx
