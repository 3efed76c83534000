#include "formats/onnx/scope.h"

#include <algorithm>

#include "formats/onnx/operators.h"

namespace triga::onnx {

Value Value::Sequence(Exprs elements) {
  Value value;
  value.sequence = std::move(elements);
  return value;
}

Expr Value::AsTensor() const {
  if (sequence) Unsupported("a sequence is supported only between the sequence operators, not here");
  return tensor;
}

Values ValuesOf(const Exprs& tensors) { return {tensors.begin(), tensors.end()}; }

Exprs TensorsOf(const Values& values) {
  Exprs tensors;
  for (const Value& value : values) tensors.push_back(value.AsTensor());
  return tensors;
}

Scope::Scope(const Scope* outer)
    : source_(outer->source_),
      builder_(outer->builder_),
      opsets_(outer->opsets_),
      depth_(outer->depth_ + 1),
      call_attributes_(outer->call_attributes_) {
  if (depth_ > kMaxNesting) Fail(ErrorCode::kLimit, "functions and graphs are nested more than {} deep", kMaxNesting);
  source_.decoder.allowance().Spend(sizeof(Scope) + opsets_.size() * sizeof(Opsets::value_type));
}

Values Scope::Import(const GraphMessage& graph, const Values& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    InvalidModel("its graph takes {} inputs but is given {}", graph.inputs.size(), inputs.size());
  }
  Enter(graph);
  for (size_t index = 0; index < inputs.size(); ++index) Bind(graph.inputs[index].name, inputs[index]);
  const std::vector<Origin> origins = builder_->origins();
  for (const NodeMessage& node : graph.nodes) {
    try {
      ImportNode(node);
    } catch (const Error& error) {
      throw error.At(fmt::format("{} \"{}\"", node.type, node.Label()));
    }
  }
  builder_->SetOrigins(origins);
  Values outputs;
  for (const ValueMessage& output : graph.outputs) outputs.push_back(Find(output.name));
  return outputs;
}

Scope Scope::Within(Body* body) {
  Scope inner(this);
  inner.outer_ = this;
  inner.body_ = body;
  if (body) inner.builder_ = &body->builder();
  return inner;
}

Values Scope::Inline(const FunctionMessage& function, const NodeMessage& call, Values inputs) {
  Scope inner(this);
  for (const auto& [domain, version] : function.opsets) inner.opsets_[domain] = version;
  inner.call_attributes_ = AttributesOf(call);
  for (const AttributeMessage& fallback : function.defaults) {
    inner.call_attributes_->emplace_back(fallback.name, &fallback);
  }
  inputs.resize(std::max(inputs.size(), function.body.inputs.size()));
  return inner.Import(function.body, inputs);
}

Value Scope::Constant(const TensorMessage& message) {
  DecodedTensor decoded = source_.decoder.Decode(message);
  decoded.tensor.name.clear();
  Value value = Expr(*builder_, builder_->graph().AddTensor(std::move(decoded.tensor)));
  value.stored_type = decoded.type;
  return value;
}

int64_t Scope::Opset(std::string_view domain) const {
  const auto found = opsets_.find(domain);
  return found == opsets_.end() ? kNewestOpset : found->second;
}

Value Scope::Find(std::string_view name) {
  if (name.empty()) return {};
  if (const auto known = values_.find(name); known != values_.end()) {
    const std::optional<Exprs>& sequence = known->second.sequence;
    source_.decoder.allowance().Spend(name.size() + (sequence ? sequence->size() * sizeof(Expr) : 0));
    return known->second;
  }
  Value value;
  if (graph_ && graph_->initializers.contains(name)) {
    try {
      value = Constant(graph_->initializers.at(name));
    } catch (const Error& error) {
      throw error.At(fmt::format("tensor \"{}\"", name));
    }
    builder_->graph()[value.tensor.id()].name = name;
  } else {
    if (!outer_) InvalidModel("\"{}\" is neither an input, an initializer nor the output of a node", name);
    value = outer_->Find(name);
    if (body_) value.tensor = body_->Capture(value.tensor);
    if (body_ && value.sequence) {
      for (Expr& element : *value.sequence) element = body_->Capture(element);
    }
  }
  return values_[name] = value;
}

Attributes Scope::AttributesOf(const NodeMessage& node) const {
  Attributes attributes;
  for (const AttributeMessage& attribute : node.attributes) {
    const AttributeMessage* value = &attribute;
    if (!attribute.reference.empty()) {
      value = call_attributes_ ? FindAttribute(*call_attributes_, attribute.reference) : nullptr;
    }
    if (value) attributes.emplace_back(attribute.name, value);
  }
  return attributes;
}

Values Scope::Lower(const NodeMessage& node, const Values& inputs) {
  if (const FunctionMessage* function = source_.model.FunctionOf(node)) return Inline(*function, node, inputs);
  const Call call(*this, node, AttributesOf(node), inputs);
  if (IsCustom(node, source_.custom_ops)) return ImportCustom(call, *source_.custom_ops);
  const Operator* known = FindOperator(node.QualifiedType());
  if (!known) Unsupported("this operator is not supported");
  return known->Import(call);
}

Values Scope::LowerWithinAllowance(const NodeMessage& node, const Values& inputs) {
  Allowance& allowance = source_.decoder.allowance();
  allowance.Spend(node.stored_bytes);
  const size_t spent = allowance.spent();
  const size_t tensors = builder_->graph().tensors.size();
  Values results = Lower(node, inputs);
  // Each new node has a copy of the user's name for it.
  size_t each = sizeof(Tensor) + sizeof(Node);
  for (const Origin& origin : builder_->origins()) each += origin.name.size();
  allowance.SpendRest(spent, (builder_->graph().tensors.size() - tensors) * each);
  return results;
}

void Scope::ImportNode(const NodeMessage& node) {
  CheckNodeCount(++source_.nodes);
  Values inputs;
  for (const std::string_view name : node.inputs) inputs.push_back(Find(name));
  if (!call_attributes_) builder_->SetOrigins({{std::string(node.type), std::string(node.Label())}});
  const Values results = LowerWithinAllowance(node, inputs);
  for (size_t index = 0; index < node.outputs.size(); ++index) {
    const std::string_view name = node.outputs[index];
    if (name.empty()) continue;
    if (index >= results.size()) InvalidModel("it has {} outputs, but gives {}", node.outputs.size(), results.size());
    values_[name] = results[index];
    if (call_attributes_ || !results[index].tensor) continue;
    std::string& tensor_name = builder_->graph()[results[index].tensor.id()].name;
    if (tensor_name.empty()) tensor_name = name;
  }
}

}  // namespace triga::onnx
