// The two exports of an external delegate, and the callbacks behind them.
#include <memory>

#include "bridges/common/boundary.h"
#include "bridges/litert/graph.h"
#include "bridges/litert/kernel.h"
#include "foreign/tflite/builtins.h"

namespace triga::bridge {
namespace {

struct Delegate {
  litert::Delegate face;
  Settings settings;
};

template <class Body>
litert::Status GuardedFor(litert::Context* context, const Body& body) {
  return Guarded([&] { return body(), litert::Status::kOk; },
                 [&](triga_status, const char* message) {
                   context->report_error(context, "Triga: %s", message);
                   return litert::Status::kError;
                 });
}

Settings SettingsFor(const litert::Context& context, const litert::Delegate& delegate) {
  Settings settings = static_cast<const Delegate*>(delegate.data)->settings;
  if (settings.threads == 0 && context.recommended_threads > 0) settings.threads = context.recommended_threads;
  return settings;
}

/// Null after a failure, which has been reported.
void* CreateKernel(litert::Context* context, const char* parameters, size_t) {
  const auto& group = *reinterpret_cast<const litert::DelegateParameters*>(parameters);
  Kernel* kernel = nullptr;
  GuardedFor(context, [&] {
    kernel = new Kernel(*context, DraftOfGroup(*context, group), SettingsFor(*context, *group.delegate));
  });
  return kernel;
}

template <void (Kernel::*kStep)()>
litert::Status CallKernel(litert::Context* context, litert::Node* node) {
  auto* kernel = static_cast<Kernel*>(node->user_data);
  return kernel ? GuardedFor(context, [&] { (kernel->*kStep)(); }) : litert::Status::kError;
}

Int32s ChooseNodes(litert::Context& context, const Settings& settings) {
  const litert::IntArray* plan = nullptr;
  RequireHostSuccess(context.get_execution_plan(&context, &plan));
  Draft draft;
  Int32s offered;
  for (const int32_t node : plan->values()) {
    try {
      AppendNode(context, node, draft);
      offered.push_back(node);
    } catch (const Error& error) {
      const DraftOperator op = OutlineOf(context, node);
      const char* name = op.outputs.empty() || op.outputs[0] < 0 ? nullptr : context.tensors[op.outputs[0]].name;
      settings.NoteDeclined({name ? name : "", op.name, false, error.what()});
    }
  }
  draft.FindPorts();
  const std::string model = draft.Write();
  Int32s chosen;
  for (size_t index = 0; const NodeSupport& node : SupportOfNodes(model.data(), model.size(), settings.ToOptions())) {
    node.supported ? chosen.push_back(offered[index]) : settings.NoteDeclined(node);
    ++index;
  }
  return chosen;
}

litert::Status ClaimNodes(litert::Context* context, litert::Delegate* delegate) {
  return GuardedFor(context, [&] {
    const litert::Registration kernel{.init = CreateKernel,
                                      .free = [](litert::Context*, void* data) { delete static_cast<Kernel*>(data); },
                                      .prepare = CallKernel<&Kernel::Prepare>,
                                      .invoke = CallKernel<&Kernel::Invoke>,
                                      .builtin_code = tflite::BuiltinCode("DELEGATE"),
                                      .custom_name = "Triga",
                                      .version = 1};
    Int32s counted = ChooseNodes(*context, SettingsFor(*context, *delegate));
    counted.insert(counted.begin(), static_cast<int32_t>(counted.size()));
    const auto* nodes = reinterpret_cast<const litert::IntArray*>(counted.data());
    RequireHostSuccess(context->replace_nodes(context, kernel, nodes, delegate));
  });
}

}  // namespace

TRIGA_BRIDGE_EXPORT litert::Delegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                                                    size_t count, void (*report_error)(const char*)) {
  return Guarded(
      [&] {
        auto delegate = std::make_unique<Delegate>();
        for (size_t index = 0; index < count; ++index) delegate->settings.Set(keys[index], values[index]);
        delegate->face = {.data = delegate.get(), .prepare = ClaimNodes, .flags = litert::kAllowDynamicTensors};
        return &delegate.release()->face;
      },
      [&](triga_status, const char* message) {
        if (report_error) report_error(message);
        return nullptr;
      });
}

TRIGA_BRIDGE_EXPORT void tflite_plugin_destroy_delegate(litert::Delegate* delegate) {
  if (delegate) delete static_cast<Delegate*>(delegate->data);
}

}  // namespace triga::bridge
