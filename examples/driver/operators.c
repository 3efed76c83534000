#include "operators.h"

#include <math.h>
#include <string.h>

static bool same(const char* a, const char* b) { return strcmp(a, b) == 0; }

// ---- Reading nodes ----

static bool read_integers(const triga_driver_attribute* attribute, const char* name, int64_t* values, size_t count) {
  if (!same(attribute->name, name) || attribute->integers == NULL || attribute->count != count) return false;
  memcpy(values, attribute->integers, count * sizeof *values);
  return true;
}

static bool read_float(const triga_driver_attribute* attribute, const char* name, float* value) {
  if (!same(attribute->name, name) || attribute->floats == NULL || attribute->count != 1) return false;
  *value = attribute->floats[0];
  return true;
}

static bool read_text(const triga_driver_attribute* attribute, const char* name, const char** text) {
  if (!same(attribute->name, name) || attribute->text == NULL) return false;
  *text = attribute->text;
  return true;
}

/// An attribute that a driver does not know changes the meaning of the node, so it must never be passed over.
static const char* read_attributes(const triga_driver_node* node, example_step* step) {
  const char* function = "Identity";
  int64_t ceil_mode = 0;  // It only decides the output's shape, which Triga works out.
  for (size_t i = 0; i < node->attribute_count; ++i) {
    const triga_driver_attribute* a = node->attributes[i];
    const bool known = read_text(a, "function", &function) || read_float(a, "alpha", &step->low) ||
                       read_float(a, "beta", &step->high) || read_text(a, "kind", &step->kind) ||
                       read_integers(a, "kernel", step->kernel, 2) || read_integers(a, "strides", step->strides, 2) ||
                       read_integers(a, "dilations", step->dilations, 2) || read_text(a, "padding", &step->padding) ||
                       read_integers(a, "pads_before", step->pads_before, 2) ||
                       read_integers(a, "pads_after", step->pads_after, 2) ||
                       read_integers(a, "ceil_mode", &ceil_mode, 1) || read_integers(a, "groups", &step->groups, 1) ||
                       read_integers(a, "transpose_a", &step->transpose_a, 1) ||
                       read_integers(a, "transpose_b", &step->transpose_b, 1);
    if (!known) return "it has an attribute that the example does not know";
  }
  if (same(function, "Clamp")) return NULL;
  step->low = -INFINITY;
  step->high = INFINITY;
  return same(function, "Identity") && step->op != EXAMPLE_RELU ? NULL : "the example's one function is ReLU";
}

static bool is_plain_float(const triga_driver_graph* graph, int32_t index) {
  return index == TRIGA_DRIVER_OMITTED || graph->tensors[index]->type == TRIGA_DRIVER_FLOAT32;
}

const char* example_read_node(const triga_driver_graph* graph, const triga_driver_node* node, example_step* step) {
  static const char* const kTrigaNames[EXAMPLE_OPS] = {"Conv", "Pool", "MatMul", "Binary", "Unary"};
  *step = (example_step){.padding = "Explicit", .kind = "", .groups = 1};
  while (step->op < EXAMPLE_OPS && !same(node->op, kTrigaNames[step->op])) ++step->op;
  if (step->op == EXAMPLE_OPS) return "the example has no such operator";
  if (node->input_count > EXAMPLE_MOST_INPUTS || node->output_count != 1) return "it has too many operands or results";
  for (size_t i = 0; i < node->input_count; ++i) {
    if (!is_plain_float(graph, node->inputs[i])) return "the example computes only in float32";
  }
  if (!is_plain_float(graph, node->outputs[0])) return "the example computes only in float32";

  const int rank = graph->tensors[node->inputs[0]]->rank;
  if (step->op <= EXAMPLE_POOL && rank != 4) return "the example's windows have two dimensions";
  if (step->op == EXAMPLE_CONV && !graph->tensors[node->inputs[1]]->is_constant) return "the weights are not constant";
  if (step->op == EXAMPLE_MATMUL && (rank < 2 || graph->tensors[node->inputs[1]]->rank < 2)) {
    return "an operand may be a vector";
  }
  const char* refusal = read_attributes(node, step);
  if (refusal != NULL) return refusal;
  if (!same(step->padding, "Explicit") && !same(step->padding, "SameUpper") && !same(step->padding, "SameLower")) {
    return "the example does not know this padding";
  }
  // Without a `kind`, a Binary adds and a Pool takes the maximum.
  const bool averages = same(step->kind, "Average") || same(step->kind, "PaddedAverage");
  return same(step->kind, "") || (step->op == EXAMPLE_POOL && averages) ? NULL : "the example has no such operator";
}

// ---- Computing ----

static int64_t product(const int64_t* lengths, int count) {
  int64_t result = 1;
  for (int i = 0; i < count; ++i) result *= lengths[i];
  return result;
}

/// Convolution weights go from [O, C, height, width] to [height, width, C, O], so that the inner loop is contiguous.
void example_pack(const example_step* step, size_t operand, const triga_driver_tensor* constant, float* packed) {
  const float* values = constant->data;
  if (step->op != EXAMPLE_CONV || operand != 1) {
    memcpy(packed, values, constant->bytes);
    return;
  }
  const int64_t outputs = constant->shape[0], channels = constant->shape[1], cells = product(constant->shape + 2, 2);
  for (int64_t o = 0; o < outputs; ++o) {
    for (int64_t c = 0; c < channels; ++c) {
      for (int64_t cell = 0; cell < cells; ++cell) packed[(cell * channels + c) * outputs + o] = *values++;
    }
  }
}

static void add_scaled(float* restrict sums, float scale, const float* restrict values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) sums[i] += scale * values[i];
}

static void start_with(float* sums, const float* bias, int64_t count) {
  for (int64_t i = 0; i < count; ++i) sums[i] = bias != NULL ? bias[i] : 0;
}

/// The step with Same padding turned into numbers, now that the shapes are known.
static example_step with_explicit_pads(example_step step, example_tensor x, example_tensor y) {
  for (int axis = 0; axis < 2 && !same(step.padding, "Explicit"); ++axis) {
    const int64_t reach = (y.shape[axis + 1] - 1) * step.strides[axis] + (step.kernel[axis] - 1) * step.dilations[axis];
    const int64_t total = reach >= x.shape[axis + 1] ? reach + 1 - x.shape[axis + 1] : 0;
    step.pads_before[axis] = same(step.padding, "SameUpper") ? total / 2 : total - total / 2;
    step.pads_after[axis] = total - step.pads_before[axis];
  }
  return step;
}

/// The channels of x that one cell of the window covers for one output pixel, or null if that cell is not in x.
/// `padded` says whether it is at least in the padding.
static const float* cell_of(const example_step* step, example_tensor x, example_tensor y, int64_t pixel, int64_t cell,
                            bool* padded) {
  const int64_t image = pixel / (y.shape[1] * y.shape[2]);
  const int64_t row = pixel / y.shape[2] % y.shape[1] * step->strides[0] + cell / step->kernel[1] * step->dilations[0] -
                      step->pads_before[0];
  const int64_t column =
      pixel % y.shape[2] * step->strides[1] + cell % step->kernel[1] * step->dilations[1] - step->pads_before[1];
  *padded = row < x.shape[1] + step->pads_after[0] && column < x.shape[2] + step->pads_after[1];
  if (row < 0 || row >= x.shape[1] || column < 0 || column >= x.shape[2]) return NULL;
  return x.data + ((image * x.shape[1] + row) * x.shape[2] + column) * x.shape[3];
}

static void convolve(example_step step, const example_tensor* in, example_tensor y) {
  const int64_t outputs = y.shape[3], per_group = outputs / step.groups, channels = in[0].shape[3] / step.groups;
  for (int64_t pixel = 0; pixel < product(y.shape, 3); ++pixel) {
    float* sums = y.data + pixel * outputs;
    start_with(sums, in[2].data, outputs);
    for (int64_t cell = 0; cell < product(step.kernel, 2); ++cell) {
      bool padded;
      const float* x = cell_of(&step, in[0], y, pixel, cell, &padded);
      for (int64_t first = 0; x != NULL && first < outputs; first += per_group) {
        const float* weights = in[1].data + cell * channels * outputs + first;
        for (int64_t c = 0; c < channels; ++c) add_scaled(sums + first, *x++, weights + c * outputs, per_group);
      }
    }
  }
}

static void pool(example_step step, example_tensor x, example_tensor y) {
  const bool maximum = same(step.kind, ""), counts_padding = same(step.kind, "PaddedAverage");
  const int64_t channels = y.shape[3];
  for (int64_t pixel = 0; pixel < product(y.shape, 3); ++pixel) {
    float* results = y.data + pixel * channels;
    for (int64_t c = 0; c < channels; ++c) results[c] = maximum ? -INFINITY : 0;
    int64_t counted = 0;
    for (int64_t cell = 0; cell < product(step.kernel, 2); ++cell) {
      bool padded;
      const float* values = cell_of(&step, x, y, pixel, cell, &padded);
      counted += counts_padding ? padded : values != NULL;
      for (int64_t c = 0; values != NULL && c < channels; ++c) {
        results[c] = !maximum ? results[c] + values[c] : values[c] > results[c] ? values[c] : results[c];
      }
    }
    for (int64_t c = 0; !maximum && counted > 0 && c < channels; ++c) results[c] /= (float)counted;
  }
}

/// Which block of `from` is broadcast to block `index` of `to`, where a block is the last `inner` axes.
static int64_t broadcast(example_tensor from, example_tensor to, int64_t index, int inner) {
  int64_t result = 0, stride = 1;
  for (int back = inner + 1; back <= from.rank; ++back) {
    const int64_t length = from.shape[from.rank - back];
    result += (length == 1 ? 0 : index % length) * stride;
    stride *= length;
    index /= to.shape[to.rank - back];
  }
  return result;
}

static void multiply(const example_step* step, const example_tensor* in, example_tensor y) {
  const int64_t rows = y.shape[y.rank - 2], columns = y.shape[y.rank - 1];
  const int64_t depth = in[0].shape[in[0].rank - (step->transpose_a ? 2 : 1)];
  for (int64_t row = 0; row < product(y.shape, y.rank - 1); ++row) {
    const float* a = in[0].data + broadcast(in[0], y, row / rows, 2) * rows * depth;
    const float* b = in[1].data + broadcast(in[1], y, row / rows, 2) * depth * columns;
    float* sums = y.data + row * columns;
    start_with(sums, in[2].data, columns);
    for (int64_t k = 0; k < depth; ++k) {
      const float scale = a[step->transpose_a ? k * rows + row % rows : row % rows * depth + k];
      if (!step->transpose_b) add_scaled(sums, scale, b + k * columns, columns);
      for (int64_t n = 0; step->transpose_b && n < columns; ++n) sums[n] += scale * b[n * depth + k];
    }
  }
}

static void add(example_tensor a, example_tensor b, example_tensor y) {
  const int64_t count = product(y.shape, y.rank);
  const bool whole_a = product(a.shape, a.rank) == count, whole_b = product(b.shape, b.rank) == count;
  for (int64_t i = 0; i < count; ++i) {
    y.data[i] = a.data[whole_a ? i : broadcast(a, y, i, 0)] + b.data[whole_b ? i : broadcast(b, y, i, 0)];
  }
}

void example_compute(const example_step* step, const example_tensor* inputs, example_tensor output) {
  if (step->op == EXAMPLE_CONV) convolve(with_explicit_pads(*step, inputs[0], output), inputs, output);
  if (step->op == EXAMPLE_POOL) pool(with_explicit_pads(*step, inputs[0], output), inputs[0], output);
  if (step->op == EXAMPLE_MATMUL) multiply(step, inputs, output);
  if (step->op == EXAMPLE_ADD) add(inputs[0], inputs[1], output);

  const float* values = step->op == EXAMPLE_RELU ? inputs[0].data : output.data;
  const float low = step->low, high = step->high;
  for (int64_t i = 0, count = product(output.shape, output.rank); i < count; ++i) {
    const float raised = values[i] < low ? low : values[i];
    output.data[i] = raised > high ? high : raised;
  }
}
