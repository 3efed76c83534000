#pragma once

// What the host passes to the kernels. This file is both C++ and OpenCL C, so the two sides cannot disagree.
// Offsets and strides count elements. Every member has four bytes, which leaves no padding to differ.

#ifdef __cplusplus
namespace triga::opencl {
#endif

enum {
  kMostAxes = 8,
  kMostBatchAxes = 4,
  kMostWindowAxes = 3,
  kChainOperands = 4,
  kChainSteps = 12,
  /// Packed weights are [batch][panel][row][kPanelColumns], padded with zeros. A panel's last row is the bias.
  kPanelColumns = 32,
  kIntegerTileRows = 4,
};

// ---- chain.cl

struct Strided {
  int dtype;
  int offset;
  int strides[kMostAxes];  // Innermost first.
  int aligned;             // Whether each four elements of the innermost axis are one aligned vector.
};

/// Steps change one running value. `operation` is the FunctionKind, BinaryKind or Relation.
enum StepKind {
  kStepLoad,       // value = operand
  kStepCondition,  // condition = operand
  kStepSelect,     // value = condition ? value : operand
  kStepBinary,     // value = operation(value, operand), or the other way round if reversed
  kStepCompare,    // value = operation(value, operand) ? 1 : 0
  kStepFunction,   // value = operation(value)
};

struct ChainStep {
  int kind;
  int operation;
  int operand;
  int reversed;
  float alpha;
  float beta;
};

struct ChainArguments {
  int rank;
  int lengths[kMostAxes];  // Innermost first.
  int items;
  int step_count;
  int saturate;  // Whether finite results stay finite when they are stored as float16.
  int fault;
  struct Strided operands[kChainOperands];
  struct Strided y;
  struct ChainStep steps[kChainSteps];
};

// ---- window.cl

/// Output o reads input (o * stride + tap * dilation - before) / spacing, if that is a whole number.
struct Slide {
  int input;
  int output;
  int taps;
  int stride;
  int dilation;
  int before;
  int after;
  int spacing;
};

struct Sliding {
  int taps;                            // Of all axes together.
  struct Slide axes[kMostWindowAxes];  // Innermost first.
};

// ---- product.cl and pack.cl

struct Batch {
  int rank;
  int lengths[kMostBatchAxes];  // Innermost first.
};

/// One matrix for each member of a Batch.
struct Matrices {
  int offset;
  int batch_strides[kMostBatchAxes];
  int row_stride;
  int aligned;  // Whether every row starts on a vector of four.
};

enum GateKind { kGateRamp, kGateStep, kGateLogistic, kGateGaussian };

/// An activation: gate(x), or x * gate(x) if `multiplies`. A ramp is clamp(slope * x + intercept, low, high),
/// and a step is `low` below zero and `high` from there on.
struct Gate {
  int kind;
  int multiplies;
  float slope;
  float intercept;
  float low;
  float high;
};

/// y = clamp(gate(x weights + bias) + addend, low, high)
struct ProductArguments {
  int rows;
  int columns;
  int depth;  // For each tap.
  struct Batch batch;
  struct Sliding window;
  struct Matrices x;
  struct Matrices weights;
  struct Matrices addend;
  struct Matrices y;
  struct Gate gate;
  int has_addend;
  float low;
  float high;
};

struct PackArguments {
  int columns;
  int depth;
  int taps;
  int elements;  // Of the result.
  float scale;
  struct Batch batch;
  struct Matrices source;  // Its rows are the depth, and its taps are adjacent.
  int source_dtype;
  int column_stride;
  int has_bias;
  int bias_dtype;
  int bias_batch_stride;
};

// ---- integer_product.cl

struct ByteEncoding {
  int is_signed;
  int has_zero_point;
};

struct IntegerProductArguments {
  int rows;
  int columns;
  int depth;
  struct ByteEncoding x;
  struct ByteEncoding weights;
};

// ---- pool.cl

struct PoolArguments {
  int kind;
  int pixels;
  int channels;
  struct Sliding window;
};

// ---- rows.cl and the kernels that include it

/// A dense tensor seen as [outer, length, inner]. Each run of `length` elements is a row.
struct Rows {
  int outer;
  int length;
  int inner;
};

struct SoftmaxArguments {
  struct Rows rows;
  int logarithm;
  int zero_if_masked;  // Whether a row that is all minus infinity gives zeros, in place of NaN.
};

struct NormalizeArguments {
  struct Rows rows;
  int subtract_mean;
  float epsilon;
  int has_scale;  // Scale and bias run along the innermost axis.
  int has_bias;
};

struct ReduceArguments {
  struct Rows rows;
  int kind;
};

// ---- arg_extreme.cl, resample.cl and gather.cl

struct ArgExtremeArguments {
  struct Rows rows;
  int largest;
  int last;
};

struct ResampleArguments {
  struct Rows rows;  // Of the input.
  int outputs;
  int taps;
};

struct GatherArguments {
  struct Rows rows;  // Of the input, in units.
  int unit_bytes;
  int index_dtype;
  int index_count;  // For each batch.
  int outer_per_batch;
  int index_per_unit;  // Whether each unit of the output has an index of its own.
  int fault;
};

#ifdef __cplusplus
}  // namespace triga::opencl
#endif
