#include "ir/ops/convolution.h"

#include "ir/ops/rules.h"
#include "ir/ops/walk.h"
#include "ir/ops/window_grid.h"

namespace triga {
namespace {

/// Output cells that are computed together, so that each filter is fetched once for all of them.
constexpr int64_t kCellsAtOnce = 16;

/// The shape of weights [grouped, per group, kernel...], which must suit the window and the groups.
Shape WeightsShape(const TensorView& weights, const Window& window, int64_t groups) {
  RequireShape(weights, Joined({kUnknown, kUnknown}, Shape(window.kernel)), "the weights");
  const Shape shape = ShapeOfRank(weights, window.rank() + 2, "the weights");
  if (groups < 1 || (shape[0] != kUnknown && shape[0] % groups != 0)) {
    InvalidModel("the weights {} cannot be divided into {} groups", shape, groups);
  }
  return shape;
}

void RequireChannels(const Shape& x, int64_t needed, const Shape& weights, int64_t groups) {
  if (x.ranked() && !Compatible(x.back(), needed)) {
    InvalidModel("the input has {} channels, but the weights {} with groups={} need {}", x.back(), weights, groups,
                 needed);
  }
}

Shape ConvShape(Operands in, const Window& window, int64_t groups) {
  Shape shape = SlidShape(window, in[0]);
  const Shape weights = WeightsShape(in[1], window, groups);
  RequireChannels(shape, Shape{weights[1], groups}.elements(), weights, groups);
  shape.back() = weights[0];
  return shape;
}

void InferRealResult(Operands in, const Shape& shape, const Function& activation, OutputTypes out) {
  RequireFloat(in[0], "the input");
  RequireType(in[1], in[0].dtype, "the weights");
  RequireType(in[2], in[0].dtype, "the bias");
  RequireShape(in[2], {shape.back()}, "the bias");
  activation.Check(in[0].dtype);
  SetOutput(out, 0, in[0].dtype, shape);
}

/// Adds the bias to `sums`, which are whole cells from `offset` on, and stores their activations.
void Finish(std::span<double> sums, const double* bias, const Function& activation, const TensorView& out,
            int64_t offset) {
  const size_t channels = out.shape.back();
  for (size_t cell = 0; cell < sums.size(); cell += channels) {
    for (size_t channel = 0; channel < channels; ++channel) {
      sums[cell + channel] = activation(sums[cell + channel] + (bias ? bias[channel] : 0));
    }
  }
  Store<double>(sums, out, offset);
}

void Convolve(const Conv& conv, Operands in, const TensorView& out) {
  const WindowGrid grid(conv.window, in[0].shape);
  const ReadAs<double> x(in[0]);
  const ReadAs<double> weights(in[1]);
  const ReadAs<double> bias(in[2]);
  const int64_t channels = in[0].shape.back();
  const int64_t filters = out.shape.back();
  const int64_t taps = grid.taps();
  const int64_t filter_length = channels / conv.groups * taps;
  const int64_t patch_length = CheckedMultiply(channels, taps);
  const int64_t cells = out.shape[0] * grid.output_cells();

  // A patch has the inputs of one output cell, in the order of the weights.
  std::vector<double> patches;
  std::vector<double> sums;
  for (int64_t first = 0; first < cells; first += kCellsAtOnce) {
    const int64_t count = std::min(kCellsAtOnce, cells - first);
    patches.assign(count * patch_length, 0);
    for (int64_t i = 0; i < count && channels > 0; ++i) {
      const double* image = x.data() + (first + i) / grid.output_cells() * grid.input_cells() * channels;
      double* patch = patches.data() + i * patch_length;
      grid.ForEachTap((first + i) % grid.output_cells(), [&](int64_t tap, int64_t cell) {
        for (int64_t channel = 0; channel < channels; ++channel)
          patch[channel * taps + tap] = image[cell * channels + channel];
      });
    }
    sums.resize(count * filters);
    for (int64_t filter = 0; filter < filters; ++filter) {
      const double* group = patches.data() + filter / (filters / conv.groups) * filter_length;
      for (int64_t i = 0; i < count; ++i) {
        sums[i * filters + filter] =
            Dot(group + i * patch_length, weights.data() + filter * filter_length, filter_length);
      }
    }
    Finish(sums, bias.data(), conv.activation, out, first * filters);
  }
}

/// Weights [C, O / groups, taps] as [taps, O, C / groups].
std::vector<double> ByTapAndFilter(const TensorView& weights, int64_t groups, int64_t taps) {
  const int64_t depth = weights.shape[0] / groups;
  const int64_t filters = weights.shape[1];
  std::vector<double> result(weights.shape.elements());
  const Walk walk({taps, groups, filters, depth}, {{1, depth * filters * taps, taps, filters * taps}});
  walk.ForEachRun(
      1, [&](const Walk::Run& run) { result[run.position] = LoadOne<double>(weights, run.operands[0].offset); });
  return result;
}

}  // namespace

void Conv::Infer(Operands in, OutputTypes out) const {
  InferRealResult(in, ConvShape(in, window, groups), activation, out);
}

void Conv::Evaluate(Operands in, Operands out) const { Convolve(*this, in, out[0]); }

WindowAxis ConvTranspose::Along(int axis, int64_t input) const {
  WindowAxis along = window.Along(axis, kUnknown);
  along.input = input;
  if (input == kUnknown) return along;
  const int64_t extent = (along.kernel - 1) * along.dilation + 1;
  if (window.padding != Padding::kExplicit) {
    const int64_t total = extent - along.stride;
    along.before = std::max<int64_t>(0, window.padding == Padding::kSameUpper ? total / 2 : total - total / 2);
    along.after = total - along.before;
  }
  along.output = CheckedAdd(CheckedMultiply(input - 1, along.stride), extent - along.before - along.after);
  if (along.output < 0) InvalidModel("the pads crop more than all of spatial axis {}", axis);
  return along;
}

void ConvTranspose::Infer(Operands in, OutputTypes out) const {
  window.Validate();
  Shape shape = ShapeOfRank(in[0], window.rank() + 2, "the input");
  const Shape weights = WeightsShape(in[1], window, groups);
  RequireChannels(shape, weights[0], weights, groups);
  for (int axis = 0; axis < window.rank(); ++axis) shape[axis + 1] = Along(axis, shape[axis + 1]).output;
  shape.back() = Shape{weights[1], groups}.elements();
  InferRealResult(in, shape, activation, out);
}

void ConvTranspose::Evaluate(Operands in, Operands out) const {
  // This is the grid of the convolution that goes the other way: its "output" cells are those of x.
  const WindowGrid grid(window.rank(), [&](int axis) {
    WindowAxis along = Along(axis, in[0].shape[axis + 1]);
    std::swap(along.input, along.output);
    return along;
  });
  const ReadAs<double> x(in[0]);
  const ReadAs<double> bias(in[2]);
  const std::vector<double> weights = ByTapAndFilter(in[1], groups, grid.taps());
  const int64_t channels = in[0].shape.back();
  const int64_t filters = out[0].shape.back();
  const int64_t depth = channels / groups;
  std::vector<double> sums;
  for (int64_t image = 0; image < in[0].shape[0]; ++image) {
    sums.assign(grid.input_cells() * filters, 0);
    for (int64_t cell = 0; channels > 0 && cell < grid.output_cells(); ++cell) {
      const double* values = x.data() + (image * grid.output_cells() + cell) * channels;
      grid.ForEachTap(cell, [&](int64_t tap, int64_t target) {
        for (int64_t group = 0, filter = 0; group < groups; ++group) {
          for (; filter < (group + 1) * in[1].shape[1]; ++filter) {
            sums[target * filters + filter] +=
                Dot(values + group * depth, &weights[(tap * filters + filter) * depth], depth);
          }
        }
      });
    }
    Finish(sums, bias.data(), activation, out[0], image * std::ssize(sums));
  }
}

void IntegerConv::Infer(Operands in, OutputTypes out) const {
  RequirePlainBytes(in[0], in[2], "the input");
  RequirePlainBytes(in[1], in[3], "the weights");
  const Shape shape = ConvShape(in, window, groups);
  RequireOneElement(in[2], "the input's zero point");
  RequireBroadcastsTo(in[3], {shape.back()}, "the weights' zero point");
  SetOutput(out, 0, DType::kInt32, shape);
}

void IntegerConv::Evaluate(Operands in, Operands out) const {
  TensorView x_zero = in[2];
  x_zero.shape = {};
  TensorView weights_zero = in[3];
  weights_zero.shape = Shape::Filled(in[1].shape.rank(), 1);
  weights_zero.shape[0] = in[3].shape.elements();
  const Array x = Centered(in[0], x_zero);
  const Array weights = Centered(in[1], weights_zero);
  Convolve({window, groups}, std::vector{x.view(), weights.view()}, out[0]);
}

}  // namespace triga
