#include "formats/tflite/reader.h"

#include <algorithm>
#include <set>

#include "formats/tflite/lowering.h"
#include "formats/tflite/sources.h"

namespace triga::tflite {
namespace {

std::vector<std::string> SignatureKeys(const File& file) {
  std::vector<std::string> keys;
  for (const Signature& signature : file.signatures) keys.push_back(signature.key);
  return keys;
}

/// Under their own names, numbered where those are missing or repeat.
std::vector<NamedTensor> Named(const Subgraph& graph, const std::vector<int32_t>& indices, std::string_view fallback) {
  std::vector<NamedTensor> tensors;
  std::set<std::string> taken{""};
  for (const int32_t index : indices) {
    std::string name = TensorName(graph.tensors[index]);
    while (!taken.insert(name).second) name = fmt::format("{}_{}", name.empty() ? fallback : name, tensors.size());
    tensors.push_back({name, index});
  }
  return tensors;
}

Signature EntryPoint(const File& file, std::string_view key) {
  const Subgraph& first = file.subgraphs[0];
  if (key.empty()) return {"", 0, Named(first, first.inputs, "input"), Named(first, first.outputs, "output")};
  for (const Signature& signature : file.signatures) {
    if (signature.key == key) return signature;
  }
  InvalidArgument("there is no signature \"{}\"; the model has {}", key,
                  file.signatures.empty() ? "none" : Join(SignatureKeys(file)));
}

std::vector<int32_t> CalledSubgraphs(const Operator& op) {
  if (op.name == "IF") return {op.Get(option::kThenBranch), op.Get(option::kElseBranch)};
  if (op.name == "WHILE") return {op.Get(option::kWhileCondition), op.Get(option::kWhileBody)};
  if (op.name == "CALL_ONCE") return {op.Get(option::kInitializer)};
  if (op.name == "STABLEHLO_COMPOSITE") return {op.Get(option::kDecomposition)};
  return {};
}

std::string_view RemedyFor(const Operator& op) {
  if (!op.custom) return "";
  if (op.name.starts_with("Flex")) return " (a TensorFlow operator: convert with TFLITE_BUILTINS alone)";
  if (op.name == "edgetpu-custom-op" || op.name == "ethos-u") return " (compiled for an NPU: use the original model)";
  return " (custom: give Triga its kernel, with --custom-ops)";
}

/// Those of `operators`, and of the subgraphs that they call, that have no lowering.
std::set<std::string> MissingOperators(const Import& import, std::span<const Operator> operators) {
  std::set<std::string> missing;
  std::set<int32_t> seen;
  for (std::vector pending{operators}; !pending.empty();) {
    const std::span<const Operator> next = pending.back();
    pending.pop_back();
    for (const Operator& op : next) {
      if (!FindLowering(op, import.custom_ops)) missing.insert(fmt::format("{}{}", op.name, RemedyFor(op)));
      for (const int32_t callee : CalledSubgraphs(op)) {
        if (seen.insert(callee).second) pending.emplace_back(import.file.SubgraphAt(callee).operators);
      }
    }
  }
  return missing;
}

}  // namespace

Model Read(const Blob& bytes, std::string_view signature, const CustomOpCatalog* custom_ops) {
  const File file(bytes);
  const Signature entry = EntryPoint(file, signature);
  if (entry.outputs.empty()) InvalidModel("the model has no outputs");
  Import import{file, custom_ops};
  // All are listed at once, so that nobody finds them one attempt at a time.
  if (const auto missing = MissingOperators(import, file.SubgraphAt(entry.subgraph).operators); !missing.empty()) {
    Unsupported("the model has operators that are not supported: {}", Join(missing));
  }

  Model model;
  Builder builder(model.graph);
  Variables variables(builder);
  Scope scope(import, entry.subgraph, {builder, &variables});
  for (const NamedTensor& input : entry.inputs) {
    Tensor tensor = scope.Declared(input.index).tensor;
    tensor.name = input.name;
    scope.Bind(input.index, AddInput(builder, tensor));
    model.inputs.push_back({input.name});
  }
  scope.LowerOperators();
  for (const NamedTensor& output : entry.outputs) {
    const TensorId id = scope.Value(output.index).id();
    model.graph.outputs.push_back(id);
    model.outputs.push_back({output.name});
  }
  model.states = variables.Finish();

  if (!file.description.empty()) model.metadata["description"] = file.description;
  if (!file.signatures.empty()) model.metadata["signatures"] = Join(SignatureKeys(file));
  Validate(model.graph);
  return model;
}

Survey SurveyNodes(const Blob& bytes, std::string_view signature, const CustomOpCatalog* custom_ops) {
  const File file(bytes);
  const Signature entry = EntryPoint(file, signature);
  Import import{file, custom_ops};
  Survey survey;
  Builder builder(survey.graph);
  Variables variables(builder);
  Scope scope(import, entry.subgraph, {builder, &variables});
  // A tensor that cannot cross the graph's edge fails again, with its cause, in each operator that reads it.
  const auto assume = [&](int32_t tensor) {
    RefusalOf([&] { scope.Bind(tensor, AddInput(builder, scope.Declared(tensor).tensor)); });
  };
  const auto keep = [&](int32_t tensor) {
    if (tensor != kNone) RefusalOf([&] { survey.graph.outputs.push_back(scope.Value(tensor).id()); });
  };

  for (const NamedTensor& input : entry.inputs) assume(input.index);
  for (const Operator& op : file.SubgraphAt(entry.subgraph).operators) {
    const std::string refusal = RefusalOf([&] {
      const std::set<std::string> missing = MissingOperators(import, {&op, 1});
      if (!missing.empty()) Unsupported("{} is not supported", *missing.begin());
      scope.LowerOperator(op);
    });
    survey.nodes.push_back({scope.OriginOf(op), refusal});
    if (refusal.empty()) continue;
    std::for_each(op.inputs.begin(), op.inputs.end(), keep);
    std::for_each(op.outputs.begin(), op.outputs.end(), assume);
  }
  for (const NamedTensor& output : entry.outputs) keep(output.index);
  variables.Finish();
  return survey;
}

}  // namespace triga::tflite
