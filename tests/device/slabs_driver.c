// The device `slabs`: a chip that has no compiler, but multiplies float32 matrices and states a layout of its own.
// It takes the product alone, so the nodes that describe the layout run on the CPU, and show what they mean.
#include <string.h>
#include <triga/driver.h>

/// A device's handle is this if it was opened with `matmul_only`, and otherwise null.
static char matmul_only;

static triga_driver_status open_device(triga_driver_call* call, const triga_driver_identity* identity, void** device) {
  (void)call;
  *device = identity->matmul_only ? &matmul_only : NULL;
  return TRIGA_DRIVER_OK;
}

static void close_device(void* device) { (void)device; }

static void describe(void* device, triga_driver_device_info* info) {
  info->vendor = info->hardware = info->driver_version = "slabs";
  info->capabilities = TRIGA_DRIVER_MATMUL | (device ? TRIGA_DRIVER_DYNAMIC_SHAPES : TRIGA_DRIVER_OFFLINE_ONLY);
  info->matmul_a_bytes = 16;
  info->matmul_c_bytes = 32;
  info->matmul_multiple = 32;
}

static triga_driver_status supports(triga_driver_call* call, void* device, const triga_driver_graph* graph) {
  (void)device;
  for (size_t i = 0; i < graph->node_count; ++i) {
    const triga_driver_node* node = graph->nodes[i];
    if (strcmp(node->op, "MatMul") == 0 && node->attribute_count == 0) call->answer(call, i, NULL);
  }
  return TRIGA_DRIVER_OK;
}

static triga_driver_status load(triga_driver_call* call, void* device, const triga_driver_region* region,
                                void** program) {
  (void)device;
  const triga_driver_graph* graph = region->graph;
  *program = (void*)graph->tensors[graph->nodes[0]->inputs[1]]->data;
  return *program && graph->node_count == 1 ? TRIGA_DRIVER_OK
                                            : call->fail(call, TRIGA_DRIVER_FAILED, "not one product");
}

static void unload(void* device, void* program) { (void)device, (void)program; }

static triga_driver_status multiply(triga_driver_call* call, void* device, const triga_driver_run* run) {
  (void)call, (void)device;
  const triga_driver_graph* graph = run->binding->graph;
  const triga_driver_tensor* result = graph->tensors[graph->outputs[0]];
  const triga_driver_tensor* input = graph->tensors[graph->inputs[0]];
  const int64_t depth = input->shape[input->rank - 1];
  const int64_t columns = result->shape[result->rank - 1];
  int64_t count = 1;
  for (int axis = 0; axis < result->rank; ++axis) count *= result->shape[axis];
  const float *a = run->inputs[0]->data, *b = run->binding->program;
  float* c = run->outputs[0]->data;
  for (int64_t i = 0; i < count; ++i) {
    c[i] = 0;
    for (int64_t k = 0; k < depth; ++k) c[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
  }
  return TRIGA_DRIVER_OK;
}

const triga_driver* triga_driver_entry(uint32_t version) {
  (void)version;
  static const triga_driver kDriver = {.size = sizeof kDriver,
                                       .open = open_device,
                                       .close = close_device,
                                       .describe = describe,
                                       .supports = supports,
                                       .load = load,
                                       .unload = unload,
                                       .run = multiply};
  return &kDriver;
}
