// The operators that slide a window.

#include "base/rounding.h"
#include "drivers/opencl/lowering/operators.h"
#include "drivers/opencl/lowering/product.h"
#include "ir/ops/convolution.h"
#include "ir/ops/pool.h"

namespace triga::opencl {
namespace {

Slide Forward(const WindowAxis& axis) {
  Narrow(axis.input + axis.before + axis.after);
  return {Narrow(axis.input),    Narrow(axis.output), Narrow(axis.kernel), Narrow(axis.stride),
          Narrow(axis.dilation), Narrow(axis.before), Narrow(axis.after),  1};
}

/// A transposed convolution adds input i to output o = i * stride + k * dilation - before, so o reads the input
/// (o - k * dilation + before) / stride.
Slide Backward(const WindowAxis& axis) {
  Narrow(axis.kernel * axis.dilation);
  return {
      Narrow(axis.input), Narrow(axis.output), Narrow(axis.kernel), 1, Narrow(-axis.dilation), Narrow(-axis.before), 0,
      Narrow(axis.stride)};
}

/// `slide_of(axis, length)` describes each spatial axis of `x`. One axis is run as two, which saves a program.
Reading ReadingOf(const Shape& x, FunctionRef<Slide(int, int64_t)> slide_of) {
  const int rank = x.rank() - 2;
  Reading reading;
  reading.window.axes[1] = Forward({});
  bool pointwise = true;
  for (int axis = 0; axis < rank; ++axis) {
    const Slide slide = reading.window.axes[rank - 1 - axis] = slide_of(axis, x[axis + 1]);
    reading.window.taps = Narrow(int64_t{reading.window.taps} * slide.taps);
    reading.spaced |= slide.spacing > 1;
    pointwise &= slide.taps == 1 && slide.stride == 1 && slide.before == 0 && slide.input == slide.output;
  }
  reading.axes = pointwise && !reading.spaced ? 0 : std::max(rank, 2);
  return reading;
}

std::string Label(std::string_view name, const Window& window) {
  return fmt::format("{} {}", name, Join(window.kernel, "x"));
}

/// Each group is one member of a batch of products, unless there is one for each channel.
template <class Convolution>
void AddConvolution(Planner& planner, const Node& node, Reading reading) {
  constexpr bool kTransposed = std::is_same_v<Convolution, ConvTranspose>;
  const Convolution& conv = *node.op.As<Convolution>();
  const Value x = planner.Read(node.inputs[0]);
  const int64_t depth = x.shape.back() / conv.groups;
  const int64_t columns = planner.TypeOf(node.outputs[0]).shape.back() / conv.groups;
  const int64_t taps = reading.window.taps;
  reading.depthwise = conv.groups > 1 && depth == 1 && columns == 1;
  const int64_t members = reading.depthwise ? 1 : conv.groups;

  const auto by_group = [&](const Value& value) {
    const int64_t pixels = value.shape.Product(0, value.shape.rank() - 1);
    return planner.Reshaped(value, {pixels, members, value.shape.back() / members}).Permuted({1, 0, 2});
  };
  const Value weights = PackWeights(planner, node, taps, [&](const Value& all) {
    const Shape shape = reading.depthwise ? Shape{1, 1, conv.groups, taps}
                        : kTransposed     ? Shape{members, depth, columns, taps}
                                          : Shape{members, columns, depth, taps};
    const Value first_tap = planner.Reshaped(all, shape).Sliced(3, 0, 1);
    const Value matrices = *first_tap.Reshaped({shape[0], shape[1], shape[2]});
    return reading.depthwise || kTransposed ? matrices : matrices.Permuted({0, 2, 1});
  });
  const std::string label = Label(reading.depthwise ? "depthwise"
                                  : kTransposed     ? "transposed conv"
                                                    : "conv",
                                  conv.window);
  AddProductOfNode(
      planner, node,
      {.x = by_group(x), .weights = weights, .reading = reading, .activation = conv.activation, .label = label},
      by_group);
}

Reading ForwardReading(const Planner& planner, const Node& node, const Window& window) {
  return ReadingOf(planner.TypeOf(node.inputs[0]).shape,
                   [&](int axis, int64_t length) { return Forward(window.Along(axis, length)); });
}

}  // namespace

void LowerConv(Planner& planner, const Node& node) {
  AddConvolution<Conv>(planner, node, ForwardReading(planner, node, node.op.As<Conv>()->window));
}

void LowerConvTranspose(Planner& planner, const Node& node) {
  const auto slide_of = [&](int axis, int64_t length) {
    return Backward(node.op.As<ConvTranspose>()->Along(axis, length));
  };
  AddConvolution<ConvTranspose>(planner, node, ReadingOf(planner.TypeOf(node.inputs[0]).shape, slide_of));
}

void LowerPool(Planner& planner, const Node& node) {
  const Pool& pool = *node.op.As<Pool>();
  const Value x = planner.DenseReal(planner.Read(node.inputs[0]));
  const Value y = planner.TemporaryFor(node.outputs[0]);
  const PoolArguments arguments{
      .kind = static_cast<int>(pool.kind),
      .pixels = Narrow(y.shape.Product(0, y.shape.rank() - 1)),
      .channels = Narrow(y.shape.back()),
      .window = ForwardReading(planner, node, pool.window).window,
  };
  planner.Add({
      .program = "pool",
      .macros = fmt::format("-DAXES={}", std::max(pool.window.rank(), 2)),
      .arguments = {ByValue(arguments), x.block, y.block},
      .grids = {Grid::Of(arguments.pixels * CeilDiv(arguments.channels, 4))},
      .label = Label("pool", pool.window),
  });
  planner.Write(node.outputs[0], y);
}

}  // namespace triga::opencl
