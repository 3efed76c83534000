// The example's stand-in for a chip and its compiler: which nodes it takes, and how it computes them.
#ifndef EXAMPLE_OPERATORS_H
#define EXAMPLE_OPERATORS_H

#include <stdbool.h>
#include <triga/driver.h>

typedef enum example_op {
  EXAMPLE_CONV,
  EXAMPLE_POOL,
  EXAMPLE_MATMUL,
  EXAMPLE_ADD,
  EXAMPLE_RELU,
  EXAMPLE_OPS
} example_op;

enum { EXAMPLE_MOST_INPUTS = 3 };

/// One node, with its attributes read. Each pair is for the height and the width.
typedef struct example_step {
  example_op op;
  float low, high;  ///< Every result is clamped to these.
  int64_t kernel[2], strides[2], dilations[2], pads_before[2], pads_after[2];
  const char* padding;
  const char* kind;
  int64_t groups, transpose_a, transpose_b;
} example_step;

/// A tensor of a run. An omitted one has no data.
typedef struct example_tensor {
  int rank;
  const int64_t* shape;
  float* data;
} example_tensor;

/// Fills in `step`. Returns null, or why the device cannot run the node.
const char* example_read_node(const triga_driver_graph* graph, const triga_driver_node* node, example_step* step);

/// Stores a step's constant operand in the order in which example_compute reads it.
void example_pack(const example_step* step, size_t operand, const triga_driver_tensor* constant, float* packed);

void example_compute(const example_step* step, const example_tensor* inputs, example_tensor output);

#endif
