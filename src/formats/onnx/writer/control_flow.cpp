#include "ir/ops/control_flow.h"

#include "base/error.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/ops/custom.h"

namespace triga::onnx {
namespace {

Refs StoredInputs(Emitter& out, const Node& node, size_t first) {
  Refs refs;
  for (size_t index = first; index < node.inputs.size(); ++index) refs.push_back(out.Stored(node.inputs[index]));
  return refs;
}

void BindOutputs(Emitter& out, const Node& node, const Refs& results) {
  for (size_t index = 0; index < node.outputs.size(); ++index) out.Bind(node.outputs[index], results[index]);
}

/// The last inputs of `body` are the values `outer`, which an ONNX subgraph reads by name.
std::shared_ptr<const Draft> EmitBody(Document& document, const Graph& body, const Refs& outer) {
  Emitter inner(document, body);
  const size_t own = body.inputs.size() - outer.size();
  for (size_t index = 0; index < body.inputs.size(); ++index) {
    const Ref ref = index < own ? document.NewValue() : outer[index - own];
    inner.Bind(body.inputs[index], ref);
    if (index < own) inner.draft().inputs.push_back({ref, body[body.inputs[index]]});
  }
  inner.EmitNodes();
  // A subgraph's outputs must be its own, and distinct.
  for (const TensorId id : body.outputs)
    inner.draft().outputs.push_back({inner.Add("Identity", {inner.Stored(id)}), body[id]});
  return std::make_shared<const Draft>(std::move(inner.draft()));
}

void EmitBranches(Emitter& out, const Node& node, const If& op) {
  const Refs outer = StoredInputs(out, node, 1);
  const DraftAttributes branches = {{"then_branch", EmitBody(out.document(), *op.then_branch, outer)},
                                    {"else_branch", EmitBody(out.document(), *op.else_branch, outer)}};
  BindOutputs(out, node, out.Add("If", {out.Stored(node.inputs[0])}, branches, op.then_branch->outputs.size()));
}

void EmitLoop(Emitter& out, const Node& node, const Loop& op) {
  Graph body = *op.body;
  // Runtimes heed the body's condition even where the node has none.
  if (node.input(1) == kNone) body.outputs[0] = body.inputs[1];
  Refs operands = {out.Int64(node.input(0)), out.Stored(node.input(1))};
  for (int64_t index = 0; index < op.carried; ++index)
    operands.push_back(out.Stored(node.inputs[Loop::kFirstCarried + index]));
  const DraftAttributes attributes = {
      {"body", EmitBody(out.document(), body, StoredInputs(out, node, Loop::kFirstCarried + op.carried))}};
  if (operands[1] == Ref::kOmitted) operands[1] = out.Scalar(DType::kBool, 1);
  BindOutputs(out, node, out.Add("Loop", operands, attributes, body.outputs.size() - 1));
}

void EmitCustom(Emitter& out, const Node& node, const Custom& op) {
  DraftAttributes attributes;
  for (const Attribute& attribute : op.attributes) {
    DraftAttribute& written = attributes.emplace_back(DraftAttribute{attribute.name});
    const auto copy = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, std::shared_ptr<const Graph>>) {
        Unsupported("its attribute \"{}\" is a graph", attribute.name);
      } else {
        written.value = value;
      }
    };
    std::visit(copy, attribute.value);
  }
  BindOutputs(out, node, out.Add(op.name, StoredInputs(out, node, 0), attributes, node.outputs.size()));
}

}  // namespace

bool EmitControlFlow(Emitter& emitter, const Node& node) {
  return EmitAny(emitter, node, EmitBranches, EmitLoop, EmitCustom);
}

}  // namespace triga::onnx
