#include "ir/ops/convolution.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "formats/onnx/attribute_names.h"
#include "formats/onnx/operators.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"

// ONNX's windows slide over channels-first tensors and the IR's over channels-last ones, so each stands between two
// Transposes, which the passes cancel.
namespace triga::onnx {
namespace {

Expr ChannelsLast(Expr x, const Window& window) {
  RequireRank(x, window.rank() + 2, "the input");
  Ints permutation = Counting(1, window.rank() + 2);
  permutation[0] = 0;
  permutation.push_back(1);
  return x.Transposed(permutation);
}

Expr ChannelsFirst(Expr x) { return x.Moved(-1, 1); }

Window WindowOf(const Call& call, const Ints& kernel) {
  Window window = Window::Of(kernel);
  window.strides = call.IntsOf("strides", window.strides);
  window.dilations = call.IntsOf("dilations", window.dilations);
  window.padding = call.Choice("auto_pad", kPaddings);
  const Ints pads = call.IntsOf("pads");
  if (window.padding == Padding::kExplicit) {
    window.ceil_mode = call.Flag("ceil_mode");
    if (!pads.empty() && call.String("auto_pad", "") != "VALID") {
      window.pads_before.assign(pads.begin(), pads.begin() + std::ssize(pads) / 2);
      window.pads_after.assign(pads.begin() + std::ssize(pads) / 2, pads.end());
    }
  }
  window.Validate();
  return window;
}

Window PoolWindow(const Call& call) {
  return WindowOf(call, call.Attribute("kernel_shape", AttributeKind::kInts).ints);
}

/// The window of a node whose second input is its weights.
Window ConvWindow(const Call& call) {
  if (call.Has("kernel_shape")) return PoolWindow(call);
  const Shape weights = call[1].shape();
  if (call[1].rank() < 3) InvalidModel("its weights have the shape {}, but need at least 3 axes", weights);
  if (weights.Product(2, weights.rank()) == kUnknown)
    Unsupported("its kernel's size must be known before the model runs");
  return WindowOf(call, Ints(weights.begin() + 2, weights.end()));
}

Expr ImportConv(const Call& call) {
  const Conv op{ConvWindow(call), call.Count("group", 1)};
  return ChannelsFirst(Apply(op, {ChannelsLast(call[0], op.window), call[1], call.Optional(2)}));
}

Expr ConvInteger(const Call& call) {
  const IntegerConv op{ConvWindow(call), call.Count("group", 1)};
  return ChannelsFirst(Apply(op, {ChannelsLast(call[0], op.window), call[1], call.Optional(2), call.Optional(3)}));
}

/// The cells that a window's kernel spans along `axis`.
int64_t Span(const Window& window, int axis) {
  return CheckedMultiply(window.kernel[axis] - 1, window.dilations[axis]) + 1;
}

/// One value for each spatial axis, from an attribute that may have others in front.
Ints SpatialInts(const Call& call, std::string_view name, int rank) {
  const Ints values = call.IntsOf(name, Ints(rank));
  const bool in_range = std::all_of(values.begin(), values.end(), [](int64_t n) { return n >= 0 && n <= INT32_MAX; });
  if (std::ssize(values) < rank || !in_range) InvalidModel("{} [{}] does not fit the input", name, Join(values, ","));
  return {values.end() - rank, values.end()};
}

/// A ConvTranspose to a given size from an input of unknown size, whose pads are found when the model runs.
Expr CropToSize(const Call& call, ConvTranspose op, const Ints& size, bool odd_cell_last) {
  const Ints extra = SpatialInts(call, "output_padding", op.window.rank());
  op.window.pads_before = op.window.pads_after = Ints(size.size());
  const Expr whole = Apply(op, {ChannelsLast(call[0], op.window), call[1]});
  const Expr growth = call.Vector(size) - whole.Lengths(1, -1);
  const Expr before = Min(growth - call.Vector(extra) - (odd_cell_last ? 0 : 1), 0) / 2;
  const Expr cropped = Apply(Pad{}, {whole, call.Vector({0, before, 0, 0, growth - before, 0})});
  return ChannelsFirst(call.Optional(2) ? cropped + call[2] : cropped);
}

Expr ImportConvTranspose(const Call& call) {
  ConvTranspose op{ConvWindow(call), call.Count("group", 1)};
  Window& window = op.window;
  RequireRank(call[0], window.rank() + 2, "the input");
  const Padding padding = std::exchange(window.padding, Padding::kExplicit);
  const Ints extra = SpatialInts(call, "output_padding", window.rank());
  const Ints size = call.IntsOf("output_shape").empty() ? Ints() : SpatialInts(call, "output_shape", window.rank());
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (!size.empty() || padding != Padding::kExplicit) {
      // What must be cropped for the output to be the input times the stride, or else the given size.
      int64_t total = Span(window, axis) + extra[axis] - window.strides[axis];
      if (!size.empty()) {
        const int64_t input = call[0].length(axis + 2);
        if (input == kUnknown) return CropToSize(call, op, size, padding == Padding::kSameUpper);
        total = CheckedAdd(total, CheckedMultiply(input, window.strides[axis]) - size[axis]);
      }
      window.pads_before[axis] = std::max<int64_t>(total + (padding == Padding::kSameUpper ? 0 : 1), 0) / 2;
      window.pads_after[axis] = total - window.pads_before[axis];
    }
    window.pads_after[axis] -= extra[axis];
  }
  return ChannelsFirst(Apply(op, {ChannelsLast(call[0], window), call[1], call.Optional(2)}));
}

Expr AveragePool(const Call& call) {
  const Pool op{call.Flag("count_include_pad") ? PoolKind::kPaddedAverage : PoolKind::kAverage, PoolWindow(call)};
  return ChannelsFirst(Apply(op, {ChannelsLast(call[0], op.window)}));
}

/// Row-major indices of the spatial cells of x, as column-major ones.
Expr ColumnMajor(Expr indices, Expr x, int spatial_axes) {
  Expr result = indices.Scalar(0);
  for (int axis = spatial_axes + 1; axis >= 2; --axis) {
    result = result * x.Length(axis) + indices % x.Length(axis);
    indices = indices / x.Length(axis);
  }
  return result;
}

Values MaxPool(const Call& call) {
  const Expr x = call[0];
  const Pool op{PoolKind::kMax, PoolWindow(call)};
  const Exprs results = Apply(op, {ChannelsLast(x, op.window)}, call.Wants(1) ? 2 : 1);
  if (!call.Wants(1)) return {ChannelsFirst(results[0])};
  // ONNX's indices count through the batch and the channels too.
  Expr cell = ChannelsFirst(results[1]);
  if (call.Flag("storage_order")) cell = ColumnMajor(cell, x, op.window.rank());
  const Expr plane = Iota(Product(x.Lengths(0, 2))).Reshaped({x.Lengths(0, 2), Ints(op.window.rank(), 1)});
  return {ChannelsFirst(results[0]), plane * Product(x.Lengths(2, kToEnd)) + cell};
}

Expr MaxUnpool(const Call& call) {
  const Expr x = call[0];
  Expr lengths = call.Optional(2);
  if (!lengths) {
    const Ints kernel = call.Attribute("kernel_shape", AttributeKind::kInts).ints;
    const Expr strides = call.Vector(call.IntsOf("strides", Ints(kernel.size(), 1)));
    const Expr pads = call.Vector(call.IntsOf("pads", Ints(2 * kernel.size()))).Reshaped({2, -1});
    const Expr size = (x.Lengths(2, kToEnd) - 1) * strides + call.Vector(kernel) - pads.At(0, 0) - pads.At(0, 1);
    lengths = call.Vector({x.Lengths(0, 2), size});
  }
  const Expr zeros = x.Filled(Product(lengths), 0);
  return Apply(ScatterElements{}, {zeros, call[1].Reshaped(-1), x.Reshaped(-1)}).Reshaped(lengths);
}

/// The p-norm, given what adds up the powers.
Expr Norm(const Call& call, FunctionRef<Expr(Expr)> sum) {
  const double p = call.opset() < 2 ? call.Float("p", 2) : static_cast<double>(call.Count("p", 2));
  return Pow(sum(Pow(call[0].Map(FunctionKind::kAbs), p)), 1 / p);
}

Expr LpPool(const Call& call) {
  const Conv sum{PoolWindow(call)};
  return Norm(call, [&](Expr powers) {
    const Expr planes = powers.Reshaped({Product(powers.Lengths(0, 2)), powers.Lengths(2, kToEnd), 1});
    const Expr sums = Apply(sum, {planes, powers.Filled({1, 1, sum.window.kernel}, 1)});
    return sums.Reshaped({powers.Lengths(0, 2), sums.Lengths(1, -1)});
  });
}

Expr GlobalPool(Expr x, ReduceKind kind) { return x.Reduced(kind, Iota(x.Rank()).Sliced(0, 2, kToEnd)); }

Expr GlobalLpPool(const Call& call) {
  return Norm(call, [](Expr powers) { return GlobalPool(powers, ReduceKind::kSum); });
}

/// Averages over a window of channels, by pooling [N, C, cells] as if C were its spatial axis.
Expr Lrn(const Call& call) {
  const Expr x = call[0];
  const int64_t size = call.Count("size");
  Window window = Window::Of({size});
  window.pads_before = {(size - 1) / 2};
  window.pads_after = {size / 2};
  const Expr squares = (x * x).Reshaped({x.Lengths(0, 2), Product(x.Lengths(2, kToEnd))});
  const Expr mean = Apply(Pool{PoolKind::kPaddedAverage, window}, {squares}).Reshaped(x.Lengths());
  return x / Pow(mean * call.Float("alpha", 1e-4f) + call.Float("bias", 1), call.Float("beta", 0.75f));
}

/// Adds each element to its place in the padded image, then crops the padding.
Expr Col2Im(const Call& call) {
  const Expr x = call[0];
  const Expr kernel = call[2];
  if (kernel.length(0) == kUnknown) Unsupported("the number of spatial axes must be known before the model runs");
  const int rank = Shape::Filled(kernel.length(0), 0).rank();
  const Expr strides = call.Vector(call.IntsOf("strides", Ints(rank, 1)));
  const Expr dilations = call.Vector(call.IntsOf("dilations", Ints(rank, 1)));
  const Expr pads = call.Vector(call.IntsOf("pads", Ints(2 * rank))).Reshaped({2, rank});
  const Expr padded = call[1] + pads.At(0, 0) + pads.At(0, 1);
  const Expr blocks = (padded - (kernel - 1) * dilations - 1) / strides + 1;

  Expr within_block = call.Scalar(DType::kInt64, 0);
  Expr block_start = within_block;
  for (int axis = 0; axis < rank; ++axis) {
    within_block =
        (within_block * padded.At(0, axis)).Unsqueezed(-1) + Iota(kernel.At(0, axis)) * dilations.At(0, axis);
    block_start = (block_start * padded.At(0, axis)).Unsqueezed(-1) + Iota(blocks.At(0, axis)) * strides.At(0, axis);
  }
  const Expr places = (within_block.Reshaped({-1, 1}) + block_start.Reshaped(-1)).Reshaped(-1);
  const IntList planes = {x.Length(0), x.Length(1) / Product(kernel)};
  const Expr values = x.Reshaped({planes, places.Lengths()});
  const Expr image = Apply(ScatterElements{2, ScatterUpdate::kAdd},
                           {x.Filled({planes, Product(padded)}, 0), places.Expanded(values.Lengths()), values});
  return Apply(Pad{}, {image.Reshaped({planes, padded}), -call.Vector({0, 0, pads.At(0, 0), 0, 0, pads.At(0, 1)})});
}

Values CausalConvWithState(const Call& call) {
  const Expr x = call[0];
  const Expr weights = call[1];
  if (weights.rank() != 3 || !weights.shape().known()) Unsupported("its weights must have a known shape of 3 axes");
  Conv op{Window::Of({weights.length(2)}), weights.length(0)};
  op.window.dilations = {call.Count("dilation", 1)};
  op.activation.kind = call.Choice<FunctionKind>(
      "activation", {{"none", FunctionKind::kIdentity}, {"silu", FunctionKind::kSilu}, {"swish", FunctionKind::kSilu}});
  const Expr past = call.Optional(3) ? call[3] : x.Filled({x.Lengths(0, 2), Span(op.window, 0) - 1}, 0);
  const Expr joined = Concatenate({past, x}, 2);
  // With no new samples the kernel would not fit, so it is given one more cell, whose result is dropped.
  op.window.pads_after = {x.length(2) > 0 ? 0 : 1};
  const Expr y = ChannelsFirst(Apply(op, {ChannelsLast(joined, op.window), weights, call.Optional(2)}));
  return {x.length(2) > 0 ? y : y.Sliced(2, 0, -1), joined.Sliced(2, x.Length(2), kToEnd)};
}

constexpr Operator kConvolutionOperators[] = {
    {"AveragePool", AveragePool},
    {"CausalConvWithState", CausalConvWithState},
    {"Col2Im", Col2Im},
    {"Conv", ImportConv, Precision::kAsGiven, "One to three spatial axes, as for the other windows"},
    {"ConvInteger", ConvInteger},
    {"ConvTranspose", ImportConvTranspose},
    {"GlobalAveragePool", [](const Call& call) { return GlobalPool(call[0], ReduceKind::kMean); }},
    {"GlobalLpPool", GlobalLpPool, Precision::kFloat32},
    {"GlobalMaxPool", [](const Call& call) { return GlobalPool(call[0], ReduceKind::kMax); }},
    {"LRN", Lrn, Precision::kFloat32},
    {"LpPool", LpPool, Precision::kFloat32},
    {"MaxPool", MaxPool},
    {"MaxUnpool", MaxUnpool},
};

}  // namespace

Family ConvolutionOperators() { return {"Convolution and pooling", kConvolutionOperators}; }

}  // namespace triga::onnx
