#include "bridges/onnxruntime/kernel.h"

#include <algorithm>

#include "bridges/onnxruntime/status.h"

namespace triga::bridge {

class FusedKernel::Call final : public Operands {
 public:
  Call(ort::Api api, ort::KernelContext* context, const Opened& opened)
      : api_(api), context_(context), opened_(opened) {}

  void Describe(size_t input, Tensor& tensor) override {
    const HostTensor given =
        ReadTensor(api_, api_.Get<const ort::Value*>(ort::kKernelInput, context_, opened_.operands[input]));
    SetShape(tensor, given.shape);
    tensor.data = const_cast<char*>(given.bytes.data());
    tensor.size = given.bytes.size();
  }

  void* Allocate(size_t output, const Tensor& tensor) override {
    auto* value = api_.Get<ort::Value*>(ort::kKernelOutput, context_, output, tensor.shape, tensor.rank);
    return api_.Get<void*>(ort::kGetTensorMutableData, value);
  }

 private:
  ort::Api api_;
  ort::KernelContext* context_;
  const Opened& opened_;
};

FusedKernel::Opened::Opened(std::string_view model, const FusedKernel& kernel)
    : part(OpenCutOut(model, kernel.settings_), kernel.settings_) {
  for (const triga_tensor_info* input : part.session().Inputs()) operands.push_back(kernel.operands_.at(input->name));
}

FusedKernel::FusedKernel(ort::Api api, const ort::Graph* nodes, const ort::Node* fused, Settings settings)
    : api_(api), settings_(std::move(settings)) {
  for (size_t index = 0; const HostValue& input : ReadValues(api, ort::kNodeInputs, fused))
    operands_[input.name] = index++;
  const HostGraph graph(api, nodes);
  const HostValues outputs = ReadValues(api, ort::kNodeOutputs, fused);
  usual_.emplace(graph.Write(graph.Writable(), outputs), *this);
  KeepDefaults(graph);
  if (!defaults_.empty()) overridable_model_ = graph.Write(graph.Writable(), outputs, Defaults::kInputs);

  create_state = [](ort::FusedKernel*, void*, void** state) -> ort::Status* { return *state = nullptr, nullptr; };
  release_state = [](ort::FusedKernel*, void*) {};
  compute = [](ort::FusedKernel* face, void*, ort::KernelContext* context) {
    auto& self = *static_cast<FusedKernel*>(face);
    return StatusOf(self.api_, [&] {
      Opened& opened = self.OpenedFor(context);
      Call call(self.api_, context, opened);
      opened.part.Run(call);
    });
  };
}

void FusedKernel::KeepDefaults(const HostGraph& graph) {
  for (const HostNode& node : graph.nodes()) {
    for (const HostValue& value : node.reads) {
      if (!value.overridable) continue;
      const HostTensor tensor = ReadTensor(api_, value.constant);
      defaults_[value.name] = {operands_.at(value.name), tensor.shape, std::string(tensor.bytes)};
    }
  }
}

FusedKernel::Opened& FusedKernel::OpenedFor(ort::KernelContext* context) {
  const bool usual = std::all_of(defaults_.begin(), defaults_.end(), [&](const auto& entry) {
    const Default& kept = entry.second;
    const HostTensor given = ReadTensor(api_, api_.Get<const ort::Value*>(ort::kKernelInput, context, kept.operand));
    return given.shape == kept.shape && given.bytes == kept.bytes;
  });
  if (usual) return *usual_;
  const std::lock_guard lock(mutex_);
  return overridable_ ? *overridable_ : overridable_.emplace(overridable_model_, *this);
}

}  // namespace triga::bridge
