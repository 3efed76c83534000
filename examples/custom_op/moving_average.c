// A custom operator with state: example::MovingAverage smooths a stream of float32 tensors from run to run.
//
//   y = x on the first run, and y = decay * y + (1 - decay) * x after that; `decay` is an attribute, 0.9 by default.
//
//   cc -shared -fPIC -O2 -Iinclude examples/custom_op/moving_average.c -o moving_average.so
//   triga run model.onnx --input-list frames.txt --custom-ops moving_average.so
#include <stdlib.h>
#include <string.h>

#include "triga/custom_op.h"

typedef struct State {
  float decay;
  float* average;  ///< NULL until the first run.
  size_t size;     ///< In bytes.
} State;

static const char* Infer(void* user_data, const triga_custom_node* node, const triga_tensor* inputs,
                         triga_tensor* outputs) {
  (void)user_data;
  if (node->input_count != 1 || node->output_count != 1) return "it takes one input and gives one output";
  if (inputs[0].dtype != TRIGA_FLOAT32) return "its input must be float32";
  outputs[0] = inputs[0];
  return NULL;
}

static const char* Create(void* user_data, const triga_custom_node* node, void** result) {
  (void)user_data;
  State* state = calloc(1, sizeof(State));
  if (state == NULL) return "out of memory";
  state->decay = 0.9f;
  for (size_t index = 0; index < node->attribute_count; ++index) {
    const triga_custom_attribute* attribute = &node->attributes[index];
    if (strcmp(attribute->name, "decay") == 0 && attribute->kind == TRIGA_CUSTOM_FLOAT) {
      state->decay = *(const float*)attribute->values;
    }
  }
  *result = state;
  return NULL;
}

static const char* Run(void* opaque, const triga_custom_node* node, const triga_tensor* inputs,
                       const triga_tensor* outputs) {
  (void)node;
  State* state = opaque;
  const float* x = inputs[0].data;
  if (state->average == NULL) {
    state->size = inputs[0].size;
    state->average = malloc(state->size + 1);
    if (state->average == NULL) return "out of memory";
    memcpy(state->average, x, state->size);
  }
  if (inputs[0].size != state->size) return "its input changed size; reset the state first";
  for (size_t index = 0; index < state->size / sizeof(float); ++index) {
    state->average[index] += (1 - state->decay) * (x[index] - state->average[index]);
  }
  memcpy(outputs[0].data, state->average, state->size);
  return NULL;
}

static void Destroy(void* state) {
  free(((State*)state)->average);
  free(state);
}

const triga_custom_op* triga_custom_ops(size_t index) {
  static const triga_custom_op kMovingAverage = {.struct_size = sizeof(triga_custom_op),
                                                 .name = "example::MovingAverage",
                                                 .infer = Infer,
                                                 .create = Create,
                                                 .run = Run,
                                                 .destroy = Destroy};
  return index == 0 ? &kMovingAverage : NULL;
}
