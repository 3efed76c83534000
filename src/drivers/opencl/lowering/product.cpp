#include "drivers/opencl/lowering/product.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/rounding.h"
#include "drivers/opencl/lowering/chain.h"
#include "drivers/opencl/lowering/tiling.h"

namespace triga::opencl {
namespace {

std::optional<Gate> GateOf(const Function& function) {
  switch (function.kind) {
    case FunctionKind::kIdentity:
      return Gate{.kind = kGateRamp, .slope = 1, .low = -INFINITY, .high = INFINITY};
    case FunctionKind::kClamp:
      return Gate{.kind = kGateRamp, .slope = 1, .low = function.alpha, .high = function.beta};
    case FunctionKind::kHardSigmoid:
      return Gate{.kind = kGateRamp, .slope = function.alpha, .intercept = function.beta, .high = 1};
    case FunctionKind::kHardSwish:
      return Gate{.kind = kGateRamp, .multiplies = true, .slope = 1.0f / 6, .intercept = 0.5f, .high = 1};
    case FunctionKind::kLeakyRelu:
      return Gate{.kind = kGateStep, .multiplies = true, .low = function.alpha, .high = 1};
    case FunctionKind::kSigmoid:
      return Gate{.kind = kGateLogistic};
    case FunctionKind::kSilu:
      return Gate{.kind = kGateLogistic, .multiplies = true};
    case FunctionKind::kGelu:
      return Gate{.kind = kGateGaussian, .multiplies = true};
    default:
      return std::nullopt;
  }
}

/// Several batches of matrices, walked together.
struct Batches {
  explicit Batches(std::span<const Value> values) {
    const int rank = values[0].shape.rank() - 2;
    const Axes axes(values, rank);
    if (axes.lengths.size() > kMostBatchAxes) {
      Fail(ErrorCode::kDevice, "opencl follows at most {} batch axes, and this needs {}", int{kMostBatchAxes},
           axes.lengths.size());
    }
    batch.rank = static_cast<int>(axes.lengths.size());
    std::transform(axes.lengths.begin(), axes.lengths.end(), batch.lengths, Narrow);
    for (size_t i = 0; i < values.size(); ++i) {
      const Value& value = values[i];
      Matrices& layout = matrices.emplace_back();
      layout.offset = Narrow(value.offset);
      layout.row_stride = value.shape[rank] > 1 ? Narrow(value.strides[rank]) : 0;
      std::transform(axes.strides[i].begin(), axes.strides[i].end(), layout.batch_strides, Narrow);
      int every_step = layout.offset | layout.row_stride;
      for (const int stride : layout.batch_strides) every_step |= stride;
      layout.aligned = every_step % 4 == 0;
    }
  }

  Batch batch{};
  std::vector<Matrices> matrices;
};

/// `batch`, whose last two lengths are replaced.
Shape WithMatrix(Shape batch, int64_t rows, int64_t columns) {
  batch[batch.rank() - 2] = rows;
  batch.back() = columns;
  return batch;
}

/// `value` in the style's storage and broadcast to `shape`, with the elements of a row adjacent.
Value AsRows(Planner& planner, Value value, const Shape& shape) {
  const auto adjacent = [](const Value& v) {
    return v.shape.rank() == 0 || v.shape.back() <= 1 || v.strides.back() == 1;
  };
  if (value.dtype != planner.target().style.storage() || !adjacent(value)) value = planner.DenseReal(value);
  value = value.BroadcastTo(shape);
  return adjacent(value) ? value : planner.Dense(value);
}

Value TemporaryForPacked(const Planner& planner, const Factor& factor) {
  const Shape& shape = factor.matrices.shape;
  const int64_t rows = factor.taps * shape[shape.rank() - 2] + 1;
  return planner.Temporary(planner.target().style.storage(),
                           WithMatrix(shape, 1, rows * RoundUp(shape.back(), kPanelColumns)));
}

Launch PackLaunch(const Factor& factor, const Value& packed) {
  const Value& source = factor.matrices;
  const Batches batches({&source, 1});
  const int columns = Narrow(source.shape.back());
  const PackArguments arguments{
      .columns = columns,
      .depth = Narrow(source.shape[source.shape.rank() - 2]),
      .taps = Narrow(factor.taps),
      .elements = Narrow(packed.shape.elements()),
      .scale = factor.scale,
      .batch = batches.batch,
      .source = batches.matrices[0],
      .source_dtype = static_cast<int>(source.dtype),
      .column_stride = Narrow(source.strides.back()),
      .has_bias = !!factor.bias,
      .bias_dtype = static_cast<int>(factor.bias.dtype),
      .bias_batch_stride = factor.bias.shape.elements() > columns ? columns : 0,
  };
  return {
      .program = "pack",
      .arguments = {ByValue(arguments), source.block, (factor.bias ? factor.bias : source).block, packed.block},
      .grids = {Grid::Of(arguments.elements / 4)},
      .label = "pack",
  };
}

Value PackNow(const Planner& planner, const Factor& factor) {
  const Target& target = planner.target();
  Device& device = *target.device;
  Value packed = TemporaryForPacked(planner, factor);
  Block& block = *packed.block;
  block.memory = device.Allocate(block.bytes);
  const Launch launch = PackLaunch(factor, packed);
  const Kernel kernel(target, launch, launch.grids[0]);
  Turn turn(device);
  kernel.Enqueue(turn);
  turn.Finish();

  const size_t pixels = packed.shape.elements() / 4;
  if (target.style.images && pixels <= device.hardware.largest_image)
    block.image = device.ImageOver(block.memory, pixels, target.style.half);
  return packed;
}

/// A row of x for the taps that fall in the padding.
Value Zeros(Planner& planner, int64_t count) {
  const int64_t rounded = RoundUp(count + 1, 1024);
  return planner.constants().Find(fmt::format("zeros {}", rounded), [&] {
    return planner.Upload(Array::Of({rounded}, std::vector<float>(rounded)).view());
  });
}

/// The Add that follows `result`, if the kernel can do it.
const Node* FollowingAddition(const Planner& planner, TensorId result) {
  const Node* follower = planner.Follower(result);
  const auto* add = follower ? follower->op.As<Binary>() : nullptr;
  if (!add || add->kind != BinaryKind::kAdd) return nullptr;
  if (!add->activation.identity() && add->activation.kind != FunctionKind::kClamp) return nullptr;
  return planner.TypeOf(follower->inputs[0]).shape == planner.TypeOf(follower->inputs[1]).shape ? follower : nullptr;
}

}  // namespace

Value Pack(Planner& planner, const Factor& factor) {
  Value packed = TemporaryForPacked(planner, factor);
  planner.Add(PackLaunch(factor, packed));
  return packed;
}

Value PackWeights(Planner& planner, const Node& node, int64_t taps, FunctionRef<Value(const Value&)> arrange) {
  const TensorId weights = node.inputs[1];
  const TensorId bias = node.input(2);
  const Graph& graph = planner.graph();
  if (graph.IsConstant(weights) && (bias == kNone || graph.IsConstant(bias))) {
    return planner.constants().Find(fmt::format("weights {}", node.outputs[0]), [&] {
      return PackNow(planner, {arrange(planner.Upload(weights)), planner.Upload(bias), taps});
    });
  }
  const Value matrices = arrange(taps > 1 ? planner.Dense(planner.Read(weights)) : planner.Read(weights));
  return Pack(planner, {matrices, bias == kNone ? Value{} : planner.Dense(planner.Read(bias)), taps});
}

void AddProduct(Planner& planner, const Product& product) {
  const Shape& shape = product.y.shape;
  const Reading& reading = product.reading;
  const Value x = AsRows(planner, product.x,
                         WithMatrix(shape, product.x.shape[product.x.shape.rank() - 2], product.x.shape.back()));
  const Value weights = product.weights.BroadcastTo(WithMatrix(shape, 1, product.weights.shape.back()));
  const Value addend = product.addend ? AsRows(planner, product.addend, shape) : product.y;
  const Batches batches(std::vector{x, weights, addend, product.y});
  const Gate clamp = *GateOf(product.clamp);
  const ProductArguments arguments{
      .rows = Narrow(shape[shape.rank() - 2]),
      .columns = Narrow(shape.back()),
      .depth = reading.depthwise ? 1 : Narrow(x.shape.back()),
      .batch = batches.batch,
      .window = reading.window,
      .x = batches.matrices[0],
      .weights = batches.matrices[1],
      .addend = batches.matrices[2],
      .y = batches.matrices[3],
      .gate = *GateOf(product.activation),
      .has_addend = !!product.addend,
      .low = clamp.low,
      .high = clamp.high,
  };

  const bool images = weights.block->image != nullptr;
  Launch launch{
      .program = "product",
      .macros = fmt::format("-DAXES={} -DSPACED={:d} -DDEPTHWISE={:d} -DIMAGES={:d}", reading.axes, reading.spaced,
                            reading.depthwise, images),
      .arguments = {ByValue(arguments), x.block, (reading.axes ? Zeros(planner, x.shape.back()) : x).block,
                    weights.block, (product.addend ? addend : x).block, product.y.block, LocalMemory{}},
      .label = product.label,
      .operations = 2.0 * static_cast<double>(shape.elements()) * arguments.depth * reading.window.taps,
  };
  ChooseGrids(planner.target(), {arguments, shape.Product(0, shape.rank() - 2), reading.depthwise}, launch);
  planner.Add(std::move(launch));
}

void AddProductOfNode(Planner& planner, const Node& node, Product product,
                      FunctionRef<Value(const Value&)> as_matrices) {
  TensorId result = node.outputs[0];
  Value y = planner.TemporaryFor(result);
  product.y = as_matrices(y);

  if (!GateOf(product.activation)) {
    const Function activation = std::exchange(product.activation, {});
    AddProduct(planner, product);
    const Value activated = planner.TemporaryFor(result);
    Chain(y).Apply(activation).StoreIn(planner, activated);
    return planner.Write(result, activated);
  }
  if (const Node* add = FollowingAddition(planner, result)) {
    product.addend = as_matrices(planner.Read(add->inputs[add->inputs[0] == result ? 1 : 0]));
    product.clamp = add->op.As<Binary>()->activation;
    product.label += " + add";
    planner.Absorb(*add);
    result = add->outputs[0];
  }
  AddProduct(planner, product);
  planner.Write(result, y);
}

}  // namespace triga::opencl
