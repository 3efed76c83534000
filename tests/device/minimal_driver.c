// The device `minimal`: only the required calls, in a table that ends after them as an older driver's would.
// It adds float32 tensors of one fixed shape, and asks to be chosen automatically.
#include <string.h>
#include <triga/driver.h>

static triga_driver_status open_device(triga_driver_call* call, const triga_driver_identity* identity, void** device) {
  *device = NULL;
  return identity->option_count == 0 ? TRIGA_DRIVER_OK : call->fail(call, TRIGA_DRIVER_INVALID_ARGUMENT, "no options");
}

static void close_device(void* device) { (void)device; }

static void describe(void* device, triga_driver_device_info* info) {
  (void)device;
  info->vendor = info->hardware = info->driver_version = "minimal";
  info->library_version = "2.3";
  info->core_version = "0.9";
  info->kind = TRIGA_DRIVER_KIND_NPU;
  info->capabilities = TRIGA_DRIVER_AUTOMATIC;
}

static triga_driver_status supports(triga_driver_call* call, void* device, const triga_driver_graph* graph) {
  (void)device;
  const triga_driver_node* node = graph->node_count == 1 ? graph->nodes[0] : NULL;
  if (node == NULL || strcmp(node->op, "Binary") != 0 || node->attribute_count != 0) return TRIGA_DRIVER_OK;
  const triga_driver_tensor *a = graph->tensors[node->inputs[0]], *b = graph->tensors[node->inputs[1]];
  const uint64_t bytes = graph->tensors[node->outputs[0]]->bytes;
  if (a->type == TRIGA_DRIVER_FLOAT32 && a->bytes == bytes && b->bytes == bytes) call->answer(call, 0, NULL);
  return TRIGA_DRIVER_OK;
}

static triga_driver_status load(triga_driver_call* call, void* device, const triga_driver_region* region,
                                void** program) {
  (void)call, (void)device, (void)region, (void)program;
  return TRIGA_DRIVER_OK;
}

static void unload(void* device, void* program) { (void)device, (void)program; }

static const float* operand(const triga_driver_run* run, size_t index) {
  const triga_driver_graph* graph = run->binding->graph;
  const int32_t tensor = graph->nodes[0]->inputs[index];
  for (size_t i = 0; i < graph->input_count; ++i) {
    if (graph->inputs[i] == tensor) return run->inputs[i]->data;
  }
  return graph->tensors[tensor]->data;
}

static triga_driver_status add(triga_driver_call* call, void* device, const triga_driver_run* run) {
  (void)call, (void)device;
  const triga_driver_graph* graph = run->binding->graph;
  const float *a = operand(run, 0), *b = operand(run, 1);
  float* sums = run->outputs[0]->data;
  for (size_t i = 0; i < graph->tensors[graph->outputs[0]]->bytes / sizeof *sums; ++i) sums[i] = a[i] + b[i];
  return TRIGA_DRIVER_OK;
}

const triga_driver* triga_driver_entry(uint32_t version) {
  (void)version;
  // `compile` lies past `size`, so Triga must not see it.
  static const triga_driver kDriver = {
      offsetof(triga_driver, compile), open_device, close_device, describe, supports, load, unload, add,
      (__typeof__(kDriver.compile))1};
  return &kDriver;
}
