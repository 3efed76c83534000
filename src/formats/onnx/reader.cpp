#include "formats/onnx/reader.h"

#include <set>

#include "base/as_text.h"
#include "base/log.h"
#include "formats/onnx/git_lfs.h"
#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

constexpr size_t kMostNodesListed = 8;

ModelMessage Parse(std::string_view bytes) {
  if (bytes.empty()) InvalidModel("the file is empty");
  RefuseGitLfsPointer(bytes);
  try {
    return ParseModel(bytes);
  } catch (const Error& error) {
    // Writers put the IR version first, so a file that starts otherwise never was a model.
    constexpr char kIrVersionTag = ModelField::kIrVersion << 3;
    if (bytes[0] != kIrVersionTag)
      InvalidModel("the file is not an ONNX model, nor in another format that Triga reads");
    throw error.At("the file is not a valid ONNX model");
  }
}

/// Throws kUnsupported with every node that there is no importer for, so that the user learns of all at once.
void RequireSupport(const ModelMessage& model, const CustomOpCatalog* custom_ops) {
  std::map<std::string, std::vector<std::string>> missing;
  std::set<const FunctionMessage*> called;
  std::vector<const GraphMessage*> graphs = {&model.graph};
  for (size_t next = 0; next < graphs.size(); ++next) {
    for (const NodeMessage& node : graphs[next]->nodes) {
      for (const AttributeMessage& attribute : node.attributes) {
        if (attribute.graph) graphs.push_back(attribute.graph.get());
      }
      if (const FunctionMessage* function = model.FunctionOf(node)) {
        if (called.insert(function).second) graphs.push_back(&function->body);
      } else if (!FindOperator(node.QualifiedType()) && !IsCustom(node, custom_ops)) {
        missing[node.QualifiedType()].push_back(fmt::format("\"{}\"", node.Label()));
      }
    }
  }
  if (missing.empty()) return;
  std::string list;
  for (const auto& [type, nodes] : missing) {
    const size_t listed = std::min(nodes.size(), kMostNodesListed);
    list += fmt::format("\n  {} at {}", type, Join(std::span(nodes).first(listed)));
    if (listed < nodes.size()) list += fmt::format(" and {} more", nodes.size() - listed);
  }
  Unsupported("these operators are not supported; supply them as custom operators, or export without them:{}", list);
}

Expr AddInput(const ValueMessage& input, Builder& builder) {
  try {
    if (input.element_type == 0) Unsupported("it is not declared to be a tensor, and only tensors are supported");
    return {builder, builder.Input(std::string(input.name), ExactDTypeOf(input.element_type), input.shape)};
  } catch (const Error& error) {
    throw error.At(fmt::format("input \"{}\"", input.name));
  }
}

void RequireDeclaredType(const ValueMessage& declared, DType dtype) {
  if (declared.element_type != 0 && ElementTypeOf(declared.element_type).dtype != dtype) {
    InvalidModel("it is declared to be {}, but the graph gives {}", ElementTypeOf(declared.element_type).name, dtype);
  }
}

void AddOutput(const ValueMessage& declared, const Value& value, Model& model) {
  try {
    if (!value.AsTensor()) InvalidModel("it has no value");
    if (declared.element_type != 0) ExactDTypeOf(declared.element_type);  // Refuses a type that Triga widens.
    RequireDeclaredType(declared, value.tensor.dtype());
  } catch (const Error& error) {
    throw error.At(fmt::format("output \"{}\"", declared.name));
  }
  // Declared shapes are often stale, so only the names of their axes are kept.
  const Shape shape = value.tensor.shape();
  const bool fits = !shape.ranked() || shape.rank() == declared.shape.rank();
  model.outputs.push_back({std::string(declared.name), fits ? declared.axis_names : std::vector<std::string>()});
  model.graph.outputs.push_back(value.tensor.id());
}

/// Imports a graph node by node. The outputs of one that fails become inputs, of the types that the file declares.
class Surveyor {
 public:
  explicit Surveyor(Source& source) : builder_(survey_.graph), scope_(source, builder_), graph_(source.model.graph) {
    for (const std::string_view bytes : graph_.inner_values) Declare(ParseValue(bytes));
    for (const ValueMessage& output : graph_.outputs) Declare(output);
    for (const ValueMessage& input : graph_.inputs) Declare(input);
  }

  Survey Finish() && {
    scope_.Enter(graph_);
    for (const ValueMessage& input : graph_.inputs) Assume(input.name);
    for (const NodeMessage& node : graph_.nodes) {
      const std::string refusal = RefusalOf([&] { Import(node); });
      survey_.nodes.push_back({{std::string(node.type), std::string(node.Label())}, refusal});
      if (refusal.empty()) continue;
      for (const std::string_view input : node.inputs) Keep(input);
      for (const std::string_view output : node.outputs) Assume(output);
    }
    for (const ValueMessage& output : graph_.outputs) Keep(output.name);
    return std::move(survey_);
  }

 private:
  void Declare(const ValueMessage& value) { declared_[value.name] = value; }

  void Assume(std::string_view name) {
    if (name.empty()) return;
    ValueMessage value = declared_[name];
    value.name = name;
    if (std::string why = RefusalOf([&] { scope_.Bind(name, AddInput(value, builder_)); }); !why.empty()) {
      unusable_[name] = std::move(why);
    }
  }

  void Keep(std::string_view name) {
    RefusalOf([&] {
      if (const Expr tensor = scope_.Find(name).tensor) survey_.graph.outputs.push_back(tensor.id());
    });
  }

  void Import(const NodeMessage& node) {
    for (const std::string_view input : node.inputs) {
      if (unusable_.contains(input)) Unsupported("{}", unusable_[input]);
    }
    scope_.ImportNode(node);
    for (const std::string_view output : node.outputs) {
      if (const Expr tensor = scope_.Find(output).tensor) RequireDeclaredType(declared_[output], tensor.dtype());
    }
  }

  Survey survey_;
  Builder builder_;
  Scope scope_;
  const GraphMessage& graph_;
  std::map<std::string_view, ValueMessage> declared_;
  std::map<std::string_view, std::string> unusable_;  ///< Why each of these values cannot be an input.
};

}  // namespace

Model Read(const Blob& file, const std::string& folder, const CustomOpCatalog* custom_ops) {
  const ModelMessage message = Parse(AsText(file.bytes()));
  RequireSupport(message, custom_ops);

  Model model{.metadata = message.metadata};
  Builder builder(model.graph);
  Source source{message, {file, folder}, custom_ops};
  Scope scope(source, builder);
  if (scope.Opset("") > kNewestOpset) {
    Log(LogLevel::kWarning, "the model uses opset {}, and is read as opset {}", scope.Opset(""), kNewestOpset);
  }
  Values inputs;
  for (const ValueMessage& input : message.graph.inputs) {
    inputs.emplace_back(AddInput(input, builder));
    model.inputs.push_back({std::string(input.name), input.axis_names});
  }
  const Values outputs = scope.Import(message.graph, inputs);
  for (size_t index = 0; index < outputs.size(); ++index)
    AddOutput(message.graph.outputs[index], outputs[index], model);
  return model;
}

Survey SurveyNodes(const Blob& file, const CustomOpCatalog* custom_ops) {
  const ModelMessage message = Parse(AsText(file.bytes()));
  Source source{message, {file, ""}, custom_ops};
  return Surveyor(source).Finish();
}

}  // namespace triga::onnx
