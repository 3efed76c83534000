// The `rknn` driver as triga/driver.h sees it.
#include "device/plugin/driver_side.h"
#include "drivers/rknn/buffer.h"
#include "drivers/rknn/model.h"
#include "drivers/rknn/product_sites.h"
#include "drivers/rknn/products.h"
#include "formats/rknn/operators.h"

namespace triga::rknn {
namespace {

using plugin::Guarded;

const Device& DeviceAt(void* handle) { return *static_cast<Device*>(handle); }
LoadedRegion& RegionAt(void* handle) { return *static_cast<LoadedRegion*>(handle); }

std::vector<std::string> Refusals(const Device& device, const triga_driver_graph& graph) {
  std::vector<std::string> refusals;
  for (const triga_driver_node* node : std::span(graph.nodes, graph.node_count)) {
    refusals.push_back(device.products_only ? ProductRefusal(device.npu(), graph, *node) : Refusal(graph, *node));
  }
  if (!device.products_only) return refusals;
  for (const ProductSite& site : FindProductSites(device.npu(), graph)) {
    for (const int32_t node : site.nodes) refusals[node].clear();
  }
  return refusals;
}

triga_driver_status Open(triga_driver_call* call, const triga_driver_identity* identity, void** device) {
  return Guarded(call, [&] { *device = new Device(*identity); });
}

triga_driver_status Supports(triga_driver_call* call, void* device, const triga_driver_graph* graph) {
  return Guarded(call, [&] {
    size_t node = 0;
    for (const std::string& refusal : Refusals(DeviceAt(device), *graph)) {
      call->answer(call, node++, refusal.empty() ? nullptr : refusal.c_str());
    }
  });
}

triga_driver_status Load(triga_driver_call* call, void* handle, const triga_driver_region* region, void** loaded) {
  const Device& device = DeviceAt(handle);
  return Guarded(call, [&] {
    *loaded = (device.products_only ? LoadProducts(device, *region) : LoadModel(*call, device, *region)).release();
  });
}

triga_driver_status Bind(triga_driver_call* /*call*/, void* /*device*/, triga_driver_binding* binding) {
  binding->scratch_bytes = RegionAt(binding->program).ScratchBytes(*binding->graph);
  return TRIGA_DRIVER_OK;
}

triga_driver_status Run(triga_driver_call* call, void* /*device*/, const triga_driver_run* run) {
  return Guarded(call, [&] { RegionAt(run->binding->program).Run(*call, *run); });
}

triga_driver_status Allocate(triga_driver_call* call, void* device, triga_driver_memory* memory) {
  return Guarded(call, [&] {
    auto* buffer = new Buffer(DeviceAt(device), memory->bytes);
    memory->descriptor = buffer->descriptor();
    memory->handle = buffer;
  });
}

triga_driver_status Import(triga_driver_call* call, void* device, triga_driver_memory* memory) {
  return Guarded(call, [&] { memory->handle = new Buffer(DeviceAt(device), *memory); });
}

constexpr triga_driver kDriver = {
    .size = sizeof(triga_driver),
    .open = Open,
    .close = [](void* device) { delete &DeviceAt(device); },
    .describe = [](void* device, triga_driver_device_info* info) { DeviceAt(device).Describe(*info); },
    .supports = Supports,
    .load = Load,
    .unload = [](void*, void* loaded) { delete &RegionAt(loaded); },
    .run = Run,
    .bind = Bind,
    .allocate_memory = Allocate,
    .import_memory = Import,
    .release_memory = [](void*, triga_driver_memory* memory) { delete static_cast<Buffer*>(memory->handle); }};

}  // namespace
}  // namespace triga::rknn

const triga_driver* triga_driver_entry(uint32_t version) {
  return version >= TRIGA_DRIVER_VERSION ? &triga::rknn::kDriver : nullptr;
}
