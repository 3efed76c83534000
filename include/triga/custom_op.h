// Operators that the application computes itself, on the CPU.
//
// Give one to triga_options_add_custom_op, or build a shared library that defines triga_custom_ops. Such a library
// needs this header alone and does not link against Triga; examples/custom_op is one.
#ifndef TRIGA_CUSTOM_OP_H
#define TRIGA_CUSTOM_OP_H

#include "triga/core.h"

typedef enum triga_custom_attribute_kind {
  TRIGA_CUSTOM_INT = 0,
  TRIGA_CUSTOM_FLOAT = 1,
  TRIGA_CUSTOM_STRING = 2,  ///< Any bytes, followed by a zero that `count` leaves out.
  TRIGA_CUSTOM_INTS = 3,
  TRIGA_CUSTOM_FLOATS = 4,
} triga_custom_attribute_kind;

/// An attribute as the model has it. This struct never changes.
typedef struct triga_custom_attribute {
  const char* name;
  triga_custom_attribute_kind kind;
  size_t count;
  const void* values;  ///< `count` of int64_t, float or char.
} triga_custom_attribute;

/// One use of an operator in a model. Triga hands it out, and may add fields at its end.
typedef struct triga_custom_node {
  size_t input_count;
  size_t output_count;
  size_t attribute_count;
  const triga_custom_attribute* attributes;
} triga_custom_node;

/// Each function returns NULL if it succeeds, and otherwise a message, which Triga copies at once. Different requests
/// may call them at the same time. What they are given is valid only during the call.
typedef struct triga_custom_op {
  size_t struct_size;  ///< sizeof(triga_custom_op), so that later releases can add fields.
  const char* name;    ///< "domain::Type" for ONNX, or the custom code for TFLite.
  void* user_data;     ///< Must outlive every session and request that has the operator.

  /// Writes each output's dtype, rank and shape. It is called before every run, and may read the inputs' data. It is
  /// also called while a model is read, to learn the dtypes: then `data` is NULL, and lengths not yet known are 1.
  const char* (*infer)(void* user_data, const triga_custom_node* node, const triga_tensor* inputs,
                       triga_tensor* outputs);

  /// Optional. Makes the state of one node in one request, before its first run and after triga_request_reset_state.
  /// Without it, the state is `user_data`.
  const char* (*create)(void* user_data, const triga_custom_node* node, void** state);

  /// Fills the outputs, which have the shapes that `infer` gave. Must not write to the inputs.
  const char* (*run)(void* state, const triga_custom_node* node, const triga_tensor* inputs,
                     const triga_tensor* outputs);

  /// Optional. Frees what `create` made.
  void (*destroy)(void* state);
} triga_custom_op;

/// Defined by a library of operators, not by Triga: the operator at `index`, or NULL after the last.
TRIGA_API const triga_custom_op* triga_custom_ops(size_t index);

#endif
