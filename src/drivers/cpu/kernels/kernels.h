#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/dtype.h"
#include "ir/ops/elementwise.h"

// The table through which layers reach vector code. The files beside this one are compiled once for each instruction
// set, so they call no inline function of the standard library: the linker might keep a copy that the processor lacks.
//
// Kernels allocate nothing, never throw, and touch only the elements that their call names. Steps count elements.
namespace triga::cpu {

/// The rows of a matrix. A step of 0 repeats one row.
template <class T>
struct Rows {
  T* data = nullptr;
  int64_t step = 0;
};

struct Extent {
  int64_t rows = 1;
  int64_t columns = 0;
};

/// How a tensor's elements stand for real numbers: float32, or integers with one scale and zero point.
struct Encoding {
  DType dtype = DType::kFloat32;
  float scale = 1;
  int32_t zero_point = 0;
};

struct Bounds {
  float low = -__builtin_inff();
  float high = __builtin_inff();
};

/// Consecutive elements within a row of a product's left operand.
struct Run {
  int64_t offset = 0;
  int64_t length = 0;
};

/// The left operand of a product. Row m starts at m / line_length * line_step + m % line_length * step, and is the
/// runs from there, joined. That describes a plain matrix, and also the patches of a convolution with no copy of them.
struct Patches {
  const void* data = nullptr;
  int64_t step = 0;
  const Run* runs = nullptr;
  int run_count = 1;
  int64_t line_length = INT64_MAX;
  int64_t line_step = 0;
};

/// The sums of `a` times one panel of weights, stored as [depth / group][columns rounded up to vectors][group].
/// Arrays with a value for each column are rounded up to whole vectors too.
struct PanelProduct {
  Patches a;
  const void* weights = nullptr;
  Extent extent;
  /// Weights that come next, to be fetched meanwhile: at batch 1 each is used briefly, and arrives from memory.
  const void* upcoming = nullptr;
};

/// out = clamp(sums + bias + addend). The addend may be `out` itself.
struct FloatEpilogue {
  Rows<float> out;
  const float* bias = nullptr;
  Rows<const float> addend;
  Bounds bounds;
};

/// exact = sums + corrections + row_sums * row_sum_factors, and by the type of `encoding`:
///   int32    out = exact
///   float32  out = clamp(exact * scales + offsets)
///   8 bits   out = round(that) + zero point, where `bounds` keep it within the type.
struct IntegerEpilogue {
  Rows<void> out;
  Encoding encoding;
  const int32_t* corrections = nullptr;
  const int32_t* row_sums = nullptr;  ///< One for each row, or null.
  const int32_t* row_sum_factors = nullptr;
  const float* scales = nullptr;
  const float* offsets = nullptr;
  Bounds bounds;
};

struct IntegerWinogradKernel;

/// Exact 8-bit products, with int8 weights.
struct IntegerProductKernel {
  DType input = DType::kInt8;  ///< What `a` must hold: int8, uint8, or int16 with values of uint8.
  int group = 1;               ///< Every run's length is a multiple of this.
  int panel_vectors = 1;
  void (*multiply)(const PanelProduct&, const IntegerEpilogue&) = nullptr;
  const IntegerWinogradKernel* winograd = nullptr;  ///< As Kernels::winograd, or null.
};

/// Products of float16 inputs and weights. A call's sums are float16 too until its epilogue, so its depth must be
/// short.
struct HalfProductKernel {
  int lanes = 0;
  int panel_vectors = 1;
  void (*narrow)(const float* in, Half* out, int64_t count) = nullptr;
  void (*multiply)(const PanelProduct&, const FloatEpilogue&) = nullptr;  ///< Null without float16 arithmetic.
};

/// One output row of a depthwise convolution. Kernel rows that fall in the padding are left out by the caller.
/// out = clamp(sums * scales + bias), and for an 8-bit `encoding`, that rounded plus the zero point.
struct DepthwiseRow {
  const void* const* inputs = nullptr;   ///< For each kernel row, its input row: [input_width][channels].
  const void* weights = nullptr;         ///< [kernel_rows][kernel_width][channels]
  const int32_t* corrections = nullptr;  ///< What the sums of quads start from.
  const float* scales = nullptr;         ///< Null for float operands.
  const float* bias = nullptr;
  void* out = nullptr;
  Encoding encoding;
  int64_t kernel_rows = 0;
  int64_t kernel_width = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
  int64_t input_width = 0;
  int64_t output_width = 0;
  int64_t channels = 0;
  int64_t input_step = 0;  ///< From pixel to pixel.
  int64_t output_step = 0;
  Bounds bounds;
};

/// A DepthwiseRow whose inputs and weights are *quads*: words that hold a byte from each of four rows.
struct QuadDepthwiseKernel {
  DType input = DType::kInt8;  ///< What the inputs' bytes must be. The weights' are int8.
  /// Makes `count` quads of four rows, with the top bit of each byte flipped if `flip`.
  void (*interleave)(const uint8_t* const* rows, bool flip, int32_t* out, int64_t count) = nullptr;
  void (*run)(const DepthwiseRow&) = nullptr;  ///< Null where no instruction multiplies four bytes.
};

/// A rectangle of channels-last pixels.
template <class T>
struct Pixels {
  T* data = nullptr;
  int64_t row_step = 0;
  int64_t column_step = 0;
  Extent extent;
};

/// Winograd's F(n x n, 3 x 3), which turns a tile of (n + 2) x (n + 2) inputs into as many independent products.
struct WinogradKernel {
  int outputs = 0;  ///< n
  /// [3 * 3][count] weights to [points][count]. `count` is whole vectors.
  void (*transform_weights)(Rows<const float> taps, Rows<float> points, int64_t count) = nullptr;
  /// The tile whose corner is (top, left) in `image`, and which is zero outside it, to [points][channels]. Writes whole
  /// vectors.
  void (*transform_input)(const Pixels<const float>& image, int64_t top, int64_t left, int64_t channels,
                          Rows<float> points) = nullptr;
  /// tile = clamp(inverse(points) + bias + addend), where the addend may be null. Reads whole vectors.
  void (*transform_output)(Rows<const float> points, int64_t channels, const float* bias,
                           const Pixels<const float>& addend, Bounds bounds, const Pixels<float>& tile) = nullptr;
};

/// An operand of a binary kernel. If `repeated`, each row is one element, read for every column.
struct Operand {
  Rows<const float> rows;
  bool repeated = false;
};

struct ByteOperand {
  Rows<const void> rows;
  Encoding encoding;
};

enum class Fold : uint8_t { kSum, kMax, kMin };

/// For each channel, `factor` times the fold over the pixels of `window`.
struct PoolCall {
  Pixels<const void> window;
  void* out = nullptr;
  int64_t channels = 0;
  Fold fold = Fold::kSum;
  float factor = 1;
  Encoding from;
  Encoding to;  ///< Of the same type as `from`: float32, int8 or uint8.
};

/// For each of `pixels` outputs, a weighted sum of `taps` input pixels.
struct BlendCall {
  const void* input = nullptr;
  const int64_t* offsets = nullptr;  ///< [pixels][taps]
  const float* weights = nullptr;    ///< The same.
  void* out = nullptr;
  int64_t pixels = 0;
  int64_t taps = 0;
  int64_t channels = 0;
  Encoding from;
  Encoding to;  ///< Each is float32, int8 or uint8.
};

/// out = softmax(in) over `length` elements, `step` apart, for each of `step` neighbouring columns.
struct SoftmaxCall {
  const float* in = nullptr;
  float* out = nullptr;
  int64_t length = 0;
  int64_t step = 1;
  bool log = false;
};

/// Normalises as SoftmaxCall is laid out. Scale and bias go along whatever is contiguous: the length, or the columns.
struct NormalizeCall {
  const float* in = nullptr;
  float* out = nullptr;
  int64_t length = 0;
  int64_t step = 1;
  const float* scale = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
  bool subtract_mean = true;
};

/// One step of one sequence with the usual sigmoid and tanh. Both products are [gates][size].
struct CellCall {
  const float* from_input = nullptr;
  const float* from_state = nullptr;
  float* hidden = nullptr;  ///< Read by a GRU, and written by both.
  float* cell = nullptr;
  int64_t size = 0;
  Bounds cell_bounds;  ///< Of an LSTM's cell.
};

struct AttentionKernels;
struct BlockKernel;

using UnaryKernel = void(const Function&, Rows<const float> in, Rows<float> out, Extent);
using BinaryKernel = void(Operand a, Operand b, Rows<float> out, Extent);

struct Kernels {
  const char* name = "";
  int lanes = 1;            ///< Floats in a vector.
  int64_t cache_bytes = 0;  ///< What one core keeps near it: its L2.

  int panel_vectors = 1;  ///< The widest panel, and the fastest where the columns divide into it.
  void (*multiply)(const PanelProduct&, const FloatEpilogue&) = nullptr;
  HalfProductKernel half;
  IntegerProductKernel integer;
  const BlockKernel* nibble_blocks = nullptr;  ///< For codes of up to 4 bits.
  const BlockKernel* byte_blocks = nullptr;
  const AttentionKernels* attention = nullptr;
  void (*depthwise)(const DepthwiseRow&) = nullptr;
  QuadDepthwiseKernel quad_depthwise;
  WinogradKernel winograd[2];  ///< For two outputs, and for four.

  /// Both give null for what has no vector form. The output may be one of the inputs.
  UnaryKernel* (*unary)(FunctionKind) = nullptr;
  BinaryKernel* (*binary)(BinaryKind) = nullptr;

  /// kAdd or kMul, of operands that all have the output's type. `bounds` are as in an IntegerEpilogue.
  void (*combine_bytes)(BinaryKind, const ByteOperand& a, const ByteOperand& b, Rows<void> out, Extent, const Encoding&,
                        Bounds bounds) = nullptr;

  /// For integers of 8 or 16 bits. With `divide`, rounds x / scale as ONNX does, not the faster x * (1 / scale).
  void (*quantize)(Rows<const float> in, Rows<void> out, Extent, const Encoding&, bool divide) = nullptr;
  void (*dequantize)(Rows<const void> in, Rows<float> out, Extent, const Encoding&) = nullptr;
  void (*look_up)(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) = nullptr;
  /// Copies bytes with their top bit flipped if `flip`, widened to 16 bits if `widen`.
  void (*recode)(const uint8_t* in, void* out, int64_t count, bool flip, bool widen) = nullptr;

  void (*pool)(const PoolCall&) = nullptr;
  void (*blend)(const BlendCall&) = nullptr;
  float (*fold)(Fold, const float* in, int64_t count) = nullptr;
  void (*softmax)(const SoftmaxCall&) = nullptr;
  void (*normalize)(const NormalizeCall&) = nullptr;
  void (*lstm_cell)(const CellCall&) = nullptr;
  void (*gru_cell)(const CellCall&) = nullptr;  ///< With the reset applied after the product.

  /// For any elements of four bytes, and of one. `extent` is that of the input.
  void (*transpose)(Rows<const float> in, Rows<float> out, Extent) = nullptr;
  void (*transpose_bytes)(Rows<const uint8_t> in, Rows<uint8_t> out, Extent) = nullptr;
};

}  // namespace triga::cpu
