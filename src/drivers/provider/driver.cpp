// The `provider` driver: a vendor's plug-in for ONNX Runtime as one of Triga's devices. docs/providers.md describes it.

#include "triga/driver.h"

#include "base/clock.h"
#include "device/plugin/driver_side.h"
#include "drivers/provider/device.h"

namespace triga::provider {
namespace {

/// A region that the vendor has loaded.
struct Program {
  std::shared_ptr<const ort::Model> model;
  std::mutex one_run;
};

using plugin::Guarded;

Device& DeviceOf(void* device) { return *static_cast<Device*>(device); }

triga_driver_status Open(triga_driver_call* call, const triga_driver_identity* identity, void** device) {
  return Guarded(call, [&] { *device = new Device(*identity); });
}

triga_driver_status Supports(triga_driver_call* call, void* device, const triga_driver_graph* graph) {
  return Guarded(call, [&] {
    for (size_t index = 0; index < graph->node_count; ++index) {
      const std::string refusal = DeviceOf(device).Refusal(*graph, *graph->nodes[index]);
      call->answer(call, index, refusal.empty() ? nullptr : refusal.c_str());
    }
  });
}

triga_driver_status Compile(triga_driver_call* call, void* device, const triga_driver_region* region) {
  return Guarded(call, [&] {
    const std::string program = DeviceOf(device).Compile(*region);
    call->write(call, program.data(), program.size());
  });
}

triga_driver_status Load(triga_driver_call* call, void* device, const triga_driver_region* region, void** program) {
  return Guarded(call, [&] { *program = new Program{DeviceOf(device).Load(*region)}; });
}

std::vector<ort::Operand> OperandsOf(const triga_driver_graph& graph, std::span<const int32_t> ids,
                                     const triga_driver_operand* const* operands) {
  std::vector<ort::Operand> wrapped;
  for (const int32_t id : ids) wrapped.push_back({operands[wrapped.size()]->data, graph.tensors[id]->bytes});
  return wrapped;
}

triga_driver_status Run(triga_driver_call* call, void* /*device*/, const triga_driver_run* run) {
  return Guarded(call, [&] {
    const triga_driver_graph& graph = *run->binding->graph;
    auto& program = *static_cast<Program*>(run->binding->program);
    const std::lock_guard lock(program.one_run);
    const double start = Now();
    program.model->Run(OperandsOf(graph, {graph.inputs, graph.input_count}, run->inputs),
                       OperandsOf(graph, {graph.outputs, graph.output_count}, run->outputs));
    if (run->profile) plugin::ReportWholeRegion(*call, graph, Now() - start);
  });
}

constexpr triga_driver kDriver = {
    .size = sizeof(triga_driver),
    .open = Open,
    .close = [](void* device) { delete &DeviceOf(device); },
    .describe = [](void* device, triga_driver_device_info* info) { DeviceOf(device).Describe(*info); },
    .supports = Supports,
    .load = Load,
    .unload = [](void* /*device*/, void* program) { delete static_cast<Program*>(program); },
    .run = Run,
    .compile = Compile};

}  // namespace
}  // namespace triga::provider

const triga_driver* triga_driver_entry(uint32_t version) {
  return version >= TRIGA_DRIVER_VERSION ? &triga::provider::kDriver : nullptr;
}
