#include "bridges/nnapi/translation.h"

#include "bridges/nnapi/call.h"
#include "bridges/nnapi/result.h"

namespace triga::bridge {
namespace {

const Translator* FindTranslator(int32_t code) {
  for (const auto family : {SpatialTranslators, TensorTranslators}) {
    for (const Translator& translator : family()) {
      if (translator.code == code) return &translator;
    }
  }
  return nullptr;
}

/// Appends the operators that stand for one operation, or throws and appends none.
void AppendOperation(const Model& model, size_t index, Workpiece& work) {
  const Operation& operation = model.operations()[index];
  const size_t count = work.draft.operators.size();
  try {
    const Translator* translator = FindTranslator(operation.code);
    if (translator == nullptr) Decline("it is not supported");
    Call call(model, index, translator->name, work);
    translator->translate(call);
    if (call.remaining() > 0) Decline("it has too many inputs");
  } catch (const Error& error) {
    work.draft.operators.resize(count);
    Decline("operation " + std::to_string(index) + ", of code " + std::to_string(operation.code) + ": " + error.what());
  }
}

}  // namespace

std::string Translate(const Model& model) {
  Workpiece work(model);
  for (const size_t index : model.order()) AppendOperation(model, index, work);
  work.draft.inputs.assign(model.inputs().begin(), model.inputs().end());
  work.draft.outputs.assign(model.outputs().begin(), model.outputs().end());
  return work.draft.Write();
}

std::vector<bool> SupportedOperations(const Model& model, const Settings& settings) {
  Workpiece work(model);
  std::vector<bool> supported(model.operations().size(), true);
  std::vector<size_t> operation_of;  // For each of the draft's operators.
  for (const size_t index : model.order()) {
    try {
      AppendOperation(model, index, work);
      operation_of.resize(work.draft.operators.size(), index);
    } catch (const Error& error) {
      settings.Note(std::string("declined ") + error.what());
      supported[index] = false;
    }
  }
  work.draft.FindPorts();
  const std::string file = work.draft.Write();
  for (size_t index = 0; const NodeSupport& node : SupportOfNodes(file.data(), file.size(), settings.ToOptions())) {
    const size_t operation = operation_of.at(index++);
    if (node.supported || !supported[operation]) continue;
    settings.NoteDeclined(node);
    supported[operation] = false;
  }
  return supported;
}

}  // namespace triga::bridge
