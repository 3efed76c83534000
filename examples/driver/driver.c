// The device `example`: a complete driver, to copy. README.md walks through it.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "operators.h"

static const char* const kOpNames[EXAMPLE_OPS] = {"conv", "pool", "matmul", "add", "relu"};
/// The chip that is "here", and one that can only be compiled for.
static const char* const kChips[] = {"example", "example2", NULL};

static triga_driver_status out_of_memory(triga_driver_call* call) {
  return call->fail(call, TRIGA_DRIVER_FAILED, "out of memory");
}

// ---- The device ----

typedef struct device {
  char chip[16];
  bool has_op[EXAMPLE_OPS];
  long delay_us;
} device;

static bool read_ops(const char* list, device* self) {
  memset(self->has_op, 0, sizeof self->has_op);
  for (size_t length; (length = strcspn(list += strspn(list, ", "), ", ")) > 0; list += length) {
    int op = 0;
    while (op < EXAMPLE_OPS && (strlen(kOpNames[op]) != length || strncasecmp(list, kOpNames[op], length) != 0)) ++op;
    if (op == EXAMPLE_OPS) return false;
    self->has_op[op] = true;
  }
  return true;
}

/// Returns null, or what is wrong with the option.
static const char* read_option(const char* key, const char* value, device* self) {
  if (strcmp(key, "ops") == 0) return read_ops(value, self) ? NULL : "it takes some of conv,pool,matmul,add,relu";
  if (strcmp(key, "delay_us") != 0) return "the options are ops and delay_us";
  char* end = NULL;
  errno = 0;
  self->delay_us = strtol(value, &end, 10);
  return end != value && *end == '\0' && errno == 0 && self->delay_us >= 0 ? NULL : "it takes a number of microseconds";
}

static triga_driver_status open_device(triga_driver_call* call, const triga_driver_identity* identity, void** handle) {
  if (identity->index != 0) return call->fail(call, TRIGA_DRIVER_INVALID_ARGUMENT, "there is only one such device");
  device settings = {.has_op = {true, true, true, true, true}};
  snprintf(settings.chip, sizeof settings.chip, "%s", identity->target != NULL ? identity->target : kChips[0]);
  for (size_t i = 0; i < identity->option_count; ++i) {
    const char *key = identity->option_keys[i], *value = identity->option_values[i];
    const char* fault = read_option(key, value, &settings);
    if (fault == NULL) continue;
    char message[256];
    snprintf(message, sizeof message, "cannot use the option %.64s=%.64s: %s", key, value, fault);
    return call->fail(call, TRIGA_DRIVER_INVALID_ARGUMENT, message);
  }
  *handle = malloc(sizeof settings);
  if (*handle == NULL) return out_of_memory(call);
  memcpy(*handle, &settings, sizeof settings);
  return TRIGA_DRIVER_OK;
}

static void describe(void* handle, triga_driver_device_info* info) {
  info->vendor = "Triga";
  info->hardware = ((device*)handle)->chip;
  info->driver_version = "1";
  info->targets = kChips;
  info->capabilities = TRIGA_DRIVER_DYNAMIC_SHAPES;
  info->kind = TRIGA_DRIVER_KIND_OTHER;
  info->concurrency = 1;
}

static const char* read_node(const device* self, const triga_driver_graph* graph, size_t node, example_step* step) {
  const char* refusal = example_read_node(graph, graph->nodes[node], step);
  return refusal != NULL || self->has_op[step->op] ? refusal : "the option example.ops leaves it out";
}

static triga_driver_status supports(triga_driver_call* call, void* handle, const triga_driver_graph* graph) {
  example_step step;
  for (size_t node = 0; node < graph->node_count; ++node)
    call->answer(call, node, read_node(handle, graph, node, &step));
  return TRIGA_DRIVER_OK;
}

// ---- Programs: each node's constant operands, packed, and then a checksum ----

/// Null unless that operand of the node is a constant.
static const triga_driver_tensor* constant_of(const triga_driver_graph* graph, size_t node, size_t operand) {
  const triga_driver_node* reader = graph->nodes[node];
  if (operand >= reader->input_count || reader->inputs[operand] == TRIGA_DRIVER_OMITTED) return NULL;
  return graph->tensors[reader->inputs[operand]]->is_constant ? graph->tensors[reader->inputs[operand]] : NULL;
}

static size_t constant_bytes(const triga_driver_graph* graph) {
  size_t bytes = 0;
  for (size_t node = 0; node < graph->node_count; ++node) {
    for (size_t operand = 0; operand < EXAMPLE_MOST_INPUTS; ++operand) {
      if (constant_of(graph, node, operand) != NULL) bytes += constant_of(graph, node, operand)->bytes;
    }
  }
  return bytes;
}

/// FNV-1a. It covers the chip's name, so that a program for another chip is refused.
static uint64_t checksum(const device* self, const void* constants, size_t bytes) {
  uint64_t sum = 0xcbf29ce484222325;
  for (const char* letter = self->chip; *letter != '\0'; ++letter) sum = (sum ^ (uint8_t)*letter) * 0x100000001b3;
  for (size_t i = 0; i < bytes; ++i) sum = (sum ^ ((const uint8_t*)constants)[i]) * 0x100000001b3;
  return sum;
}

static triga_driver_status compile(triga_driver_call* call, void* handle, const triga_driver_region* region) {
  const triga_driver_graph* graph = region->graph;
  const size_t bytes = constant_bytes(graph);
  float* const packed = malloc(bytes + 1);
  if (packed == NULL) return out_of_memory(call);
  float* next = packed;
  for (size_t node = 0; node < graph->node_count; ++node) {
    example_step step;
    read_node(handle, graph, node, &step);
    for (size_t operand = 0; operand < EXAMPLE_MOST_INPUTS; ++operand) {
      const triga_driver_tensor* constant = constant_of(graph, node, operand);
      if (constant == NULL) continue;
      example_pack(&step, operand, constant, next);
      next += constant->bytes / sizeof(float);
    }
  }
  const uint64_t sum = checksum(handle, packed, bytes);
  call->write(call, packed, bytes);
  call->write(call, &sum, sizeof sum);
  free(packed);
  return TRIGA_DRIVER_OK;
}

/// A loaded program is an array of these, one for each node.
typedef struct instruction {
  example_step step;
  const float* constants[EXAMPLE_MOST_INPUTS];  ///< In the program's bytes, which last until `unload`.
} instruction;

static triga_driver_status load(triga_driver_call* call, void* handle, const triga_driver_region* region,
                                void** loaded) {
  const triga_driver_graph* graph = region->graph;
  const size_t bytes = constant_bytes(graph);
  uint64_t sum = 0;
  const bool whole = region->program_bytes == bytes + sizeof sum;
  if (whole) memcpy(&sum, (const char*)region->program + bytes, sizeof sum);
  if (!whole || sum != checksum(handle, region->program, bytes)) {
    return call->fail(call, TRIGA_DRIVER_FAILED, "it is damaged, or for another region or chip; compile it again");
  }
  instruction* program = calloc(graph->node_count, sizeof *program);
  if (program == NULL) return out_of_memory(call);
  const float* next = region->program;
  for (size_t node = 0; node < graph->node_count; ++node) {
    const char* refusal = read_node(handle, graph, node, &program[node].step);
    if (refusal != NULL) {
      free(program);
      return call->fail(call, TRIGA_DRIVER_FAILED, refusal);
    }
    for (size_t operand = 0; operand < EXAMPLE_MOST_INPUTS; ++operand) {
      if (constant_of(graph, node, operand) == NULL) continue;
      program[node].constants[operand] = next;
      next += constant_of(graph, node, operand)->bytes / sizeof(float);
    }
  }
  *loaded = program;
  return TRIGA_DRIVER_OK;
}

static void unload(void* handle, void* program) {
  (void)handle;
  free(program);
}

// ---- Runs ----

static bool is_output(const triga_driver_graph* graph, int32_t tensor) {
  for (size_t i = 0; i < graph->output_count; ++i) {
    if (graph->outputs[i] == tensor) return true;
  }
  return false;
}

/// Each inner tensor gets scratch of its own, which is simple but not thrifty. The handle has room for every address.
static triga_driver_status bind_shapes(triga_driver_call* call, void* handle, triga_driver_binding* binding) {
  (void)handle;
  const triga_driver_graph* graph = binding->graph;
  for (size_t node = 0; node < graph->node_count; ++node) {
    const int32_t result = graph->nodes[node]->outputs[0];
    if (!is_output(graph, result)) binding->scratch_bytes += graph->tensors[result]->bytes;
  }
  binding->handle = calloc(graph->tensor_count, sizeof(float*));
  return binding->handle != NULL ? TRIGA_DRIVER_OK : out_of_memory(call);
}

static void unbind(void* handle, triga_driver_binding* binding) {
  (void)handle;
  free(binding->handle);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void wait_for(triga_driver_call* call, long microseconds) {
  const double until = now() + (double)microseconds * 1e-6;
  for (double left; (left = until - now()) > 0 && !call->cancelled(call);) {
    usleep(left < 2e-3 ? (useconds_t)(left * 1e6) : 2000);
  }
}

static example_tensor tensor_at(const triga_driver_graph* graph, int32_t index, const float* data) {
  return (example_tensor){graph->tensors[index]->rank, graph->tensors[index]->shape, (float*)data};
}

static triga_driver_status run_region(triga_driver_call* call, void* handle, const triga_driver_run* run) {
  const triga_driver_graph* graph = run->binding->graph;
  const instruction* program = run->binding->program;
  float** addresses = run->binding->handle;
  for (size_t i = 0; i < graph->input_count; ++i) addresses[graph->inputs[i]] = run->inputs[i]->data;
  for (size_t i = 0; i < graph->output_count; ++i) addresses[graph->outputs[i]] = run->outputs[i]->data;
  if (((device*)handle)->delay_us > 0) wait_for(call, ((device*)handle)->delay_us);

  float* scratch = run->scratch;
  for (int32_t index = 0; (size_t)index < graph->node_count; ++index) {
    if (call->cancelled(call)) return TRIGA_DRIVER_CANCELLED;
    const triga_driver_node* node = graph->nodes[index];
    example_tensor inputs[EXAMPLE_MOST_INPUTS] = {{0}};
    for (size_t i = 0; i < node->input_count; ++i) {
      if (node->inputs[i] == TRIGA_DRIVER_OMITTED) continue;
      const float* constant = program[index].constants[i];
      inputs[i] = tensor_at(graph, node->inputs[i], constant != NULL ? constant : addresses[node->inputs[i]]);
    }
    const int32_t result = node->outputs[0];
    if (!is_output(graph, result)) {
      addresses[result] = scratch;
      scratch += graph->tensors[result]->bytes / sizeof(float);
    }
    const double start = run->profile ? now() : 0;
    example_compute(&program[index].step, inputs, tensor_at(graph, result, addresses[result]));
    if (!run->profile) continue;
    const triga_driver_kernel_time time = {sizeof time, kOpNames[program[index].step.op], 1, &index, now() - start, 0};
    call->report(call, &time);
  }
  return TRIGA_DRIVER_OK;
}

// ---- Memory. A real device would allocate a dma-buf, and map an imported one for its DMA engine. ----

static triga_driver_status allocate_memory(triga_driver_call* call, void* handle, triga_driver_memory* memory) {
  (void)handle;
  memory->descriptor = memfd_create("example", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (memory->descriptor < 0) return out_of_memory(call);
  memory->handle = memory;  // Marks the descriptor as the driver's to close.
  if (ftruncate(memory->descriptor, (off_t)memory->bytes) == 0) return TRIGA_DRIVER_OK;
  close(memory->descriptor);
  return out_of_memory(call);
}

static triga_driver_status import_memory(triga_driver_call* call, void* handle, triga_driver_memory* memory) {
  (void)call, (void)handle, (void)memory;
  return TRIGA_DRIVER_OK;
}

static void release_memory(void* handle, triga_driver_memory* memory) {
  (void)handle;
  if (memory->handle != NULL) close(memory->descriptor);
}

const triga_driver* triga_driver_entry(uint32_t version) {
  static const triga_driver kDriver = {.size = sizeof kDriver,
                                       .open = open_device,
                                       .close = free,
                                       .describe = describe,
                                       .supports = supports,
                                       .load = load,
                                       .unload = unload,
                                       .run = run_region,
                                       .compile = compile,
                                       .bind = bind_shapes,
                                       .unbind = unbind,
                                       .allocate_memory = allocate_memory,
                                       .import_memory = import_memory,
                                       .release_memory = release_memory};
  return version >= 1 ? &kDriver : NULL;
}
