// The device `faulty`: the example driver with the faults or quirks that its option `fault` names, joined by "+".
// A fault in running waits until the device has done `after` good runs.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <triga/driver.h>
#include <unistd.h>

const triga_driver* example_entry(uint32_t version);
#define EXAMPLE example_entry(TRIGA_DRIVER_VERSION)

typedef struct device {
  void* example;
  char fault[64];
  bool for_target;
  _Atomic long good_runs_left;
} device;

static bool has(const void* self, const char* fault) {
  char word[64];
  snprintf(word, sizeof word, "+%s+", fault);
  return strstr(((const device*)self)->fault, word) != NULL;
}

static void* example_of(void* self) { return ((device*)self)->example; }

static void crash(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  raise(SIGSEGV);
}

/// Each of these calls would do nothing if it were let through: it succeeds idly, or fails with another error.
static void report_confinement(triga_driver_call* call) {
  const struct {
    const char* name;
    long number, first, second;
  } calls[] = {{"socket", SYS_socket, AF_INET, -1}, {"kill", SYS_kill, getppid(), 0},
               {"ptrace", SYS_ptrace, 2, getpid()}, {"execve", SYS_execve, (long)"", 0},
               {"unshare", SYS_unshare, 0, 0},      {"process_vm_readv", SYS_process_vm_readv, getpid(), 0},
               {"getpid", SYS_getpid, 0, 0},        {"kill_self", SYS_kill, getpid(), 0}};
  for (size_t i = 0; i < sizeof calls / sizeof *calls; ++i) {
    const bool denied = syscall(calls[i].number, calls[i].first, calls[i].second, 0L, 0L, 0L, 0L) < 0 && errno == EPERM;
    char line[64];
    snprintf(line, sizeof line, "%s %s", calls[i].name, denied ? "denied" : "allowed");
    call->log(call, TRIGA_DRIVER_LOG_WARNING, line);
  }
}

static triga_driver_status open_device(triga_driver_call* call, const triga_driver_identity* identity, void** handle) {
  device* self = calloc(1, sizeof *self);
  const char *keys[64], *values[64];
  triga_driver_identity rest = *identity;
  rest.option_count = 0, rest.option_keys = keys, rest.option_values = values;
  for (size_t i = 0; i < identity->option_count; ++i) {
    const char *key = identity->option_keys[i], *value = identity->option_values[i];
    if (strcmp(key, "fault") == 0) {
      snprintf(self->fault, sizeof self->fault, "+%s+", value);
    } else if (strcmp(key, "after") == 0) {
      self->good_runs_left = atol(value);
    } else {
      keys[rest.option_count] = key, values[rest.option_count++] = value;
    }
  }
  if (has(self, "crashes_opening")) crash();
  if (has(self, "tries_system_calls")) report_confinement(call);
  if (has(self, "prints")) puts("a vendor's chatter"), fflush(stdout);
  if (has(self, "ignores_options")) rest.option_count = 0;
  self->for_target = identity->target != NULL;
  const triga_driver_status status = EXAMPLE->open(call, &rest, &self->example);
  if (status != TRIGA_DRIVER_OK) free(self);
  if (status == TRIGA_DRIVER_OK) *handle = self;
  return status;
}

static void close_device(void* self) {
  EXAMPLE->close(example_of(self));
  free(self);
}

static void describe(void* self, triga_driver_device_info* info) {
  EXAMPLE->describe(example_of(self), info);
  if (has(self, "absent")) info->problem = "/dev/npu is missing", info->remedy = "load the npu module";
  if (has(self, "nameless")) info->hardware = NULL;
  if (has(self, "fixed_shapes")) info->capabilities = 0;
  if (has(self, "races")) info->concurrency = 0;
  if (has(self, "offline") && !((device*)self)->for_target) info->capabilities |= TRIGA_DRIVER_OFFLINE_ONLY;
}

static triga_driver_status supports(triga_driver_call* call, void* self, const triga_driver_graph* graph) {
  if (has(self, "crashes_answering")) crash();
  const triga_driver_status status = EXAMPLE->supports(call, example_of(self), graph);
  for (size_t node = 0; node < graph->node_count; ++node) {
    const char* op = graph->nodes[node]->op;
    if ((has(self, "claims_softmax") && strcmp(op, "Softmax") == 0) ||
        (has(self, "claims_unknown") && strcmp(op, "Custom") == 0)) {
      call->answer(call, node, NULL);
    }
  }
  return status;
}

/// Loads the region with every Pool made an average.
static triga_driver_status load_averaging(triga_driver_call* call, void* self, triga_driver_region region,
                                          void** program) {
  enum { kMostNodes = 16, kMostAttributes = 16 };
  static const triga_driver_attribute kAverage = {sizeof kAverage, "kind", .text = "Average"};
  triga_driver_graph graph = *region.graph;
  triga_driver_node nodes[kMostNodes];
  const triga_driver_node* pointers[kMostNodes];
  const triga_driver_attribute* attributes[kMostNodes][kMostAttributes];
  if (graph.node_count > kMostNodes) return call->fail(call, TRIGA_DRIVER_FAILED, "too many nodes");
  for (size_t i = 0; i < graph.node_count; ++i) {
    nodes[i] = *graph.nodes[i];
    pointers[i] = &nodes[i];
    if (strcmp(nodes[i].op, "Pool") != 0) continue;
    for (size_t a = 0; a < nodes[i].attribute_count; ++a) attributes[i][a] = nodes[i].attributes[a];
    attributes[i][nodes[i].attribute_count++] = &kAverage;
    nodes[i].attributes = attributes[i];
  }
  graph.nodes = pointers;
  region.graph = &graph;
  return EXAMPLE->load(call, example_of(self), &region, program);
}

static triga_driver_status compile(triga_driver_call* call, void* self, const triga_driver_region* region) {
  if (has(self, "crashes_compiling")) crash();
  while (has(self, "hangs_compiling")) pause();
  if (has(self, "loads_only")) return call->fail(call, TRIGA_DRIVER_FAILED, "the compiler was called");
  if (has(self, "garbles_programs")) call->write(call, "?", 1);
  return EXAMPLE->compile(call, example_of(self), region);
}

static triga_driver_status load(triga_driver_call* call, void* self, const triga_driver_region* region,
                                void** program) {
  if (has(self, "averages_max_pools")) return load_averaging(call, self, *region, program);
  const triga_driver_status status = EXAMPLE->load(call, example_of(self), region, program);
  if (status != TRIGA_DRIVER_OK && has(self, "trusts_programs")) crash();
  return status;
}

static void range(void* self, void* program, size_t input, size_t axis, int64_t* least, int64_t* most) {
  (void)program, (void)input, (void)axis;
  if (has(self, "narrow_range")) *least = 2, *most = 16;
}

/// Several runs at once share one staging area.
static void race(float* output) {
  static _Atomic float staged;
  staged = *output;
  usleep(200);
  *output = staged;
}

static triga_driver_status run_region(triga_driver_call* call, void* self, const triga_driver_run* run) {
  if (((device*)self)->good_runs_left-- > 0) return EXAMPLE->run(call, example_of(self), run);
  const triga_driver_graph* graph = run->binding->graph;
  const size_t bytes = graph->tensors[graph->outputs[0]]->bytes;
  float* output = run->outputs[0]->data;
  // What a failed run leaves in its outputs must not matter.
  if (has(self, "crashes") || has(self, "hangs") || has(self, "fails")) memset(output, 0x7f, bytes);
  if (has(self, "crashes")) crash();
  if (has(self, "exits")) _exit(3);
  while (has(self, "hangs")) pause();
  if (has(self, "fails")) return call->fail(call, TRIGA_DRIVER_FAILED, "the <bus> \"timed\" out & \xff");
  if (has(self, "does_nothing")) return TRIGA_DRIVER_OK;
  if (has(self, "needs_own_memory") && (run->inputs[0]->memory == NULL || run->inputs[0]->memory->handle == NULL)) {
    return call->fail(call, TRIGA_DRIVER_FAILED, "the input is not in the device's memory");
  }

  const triga_driver_status status = EXAMPLE->run(call, example_of(self), run);
  if (has(self, "miscomputes_pool") && strcmp(graph->nodes[0]->op, "Pool") == 0) output[1] += 0.01f;
  if (has(self, "miscomputes")) output[0] += 1;
  if (has(self, "overruns")) output[bytes / sizeof *output] = 0;
  if (has(self, "races")) race(output);
  if (has(self, "writes_input")) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    *(float*)run->inputs[0]->data += 1;
  }
  return status;
}

static triga_driver_status import_memory(triga_driver_call* call, void* self, triga_driver_memory* memory) {
  if (has(self, "needs_own_memory")) return call->fail(call, TRIGA_DRIVER_FAILED, "it is not a dma-buf");
  return EXAMPLE->import_memory(call, example_of(self), memory);
}

const triga_driver* triga_driver_entry(uint32_t version) {
  // The example's other calls make no use of their device.
  static triga_driver driver;
  if (driver.size != 0) return &driver;
  driver = *example_entry(version);
  driver.open = open_device;
  driver.close = close_device;
  driver.describe = describe;
  driver.supports = supports;
  driver.compile = compile;
  driver.load = load;
  driver.range = range;
  driver.run = run_region;
  driver.import_memory = import_memory;
  return &driver;
}
