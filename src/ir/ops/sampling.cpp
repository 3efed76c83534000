#include "ir/ops/sampling.h"

#include <algorithm>

#include "ir/elements.h"
#include "ir/ops/cubic.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

/// Coordinates are held within this, so that they fit an integer.
constexpr double kFarthest = 1e15;
constexpr double kMostSamples = 1 << 12;
constexpr double kGridCubicSlope = -0.75;

/// A cell of one channel, and its share in a sample.
struct Tap {
  int64_t cell;
  double weight;
};
using Taps = std::vector<Tap>;

/// The taps of a sample over the axes of `outer` and then one more, of that length.
void Cross(const Taps& outer, const Taps& inner, int64_t length, Taps& result) {
  result.clear();
  for (const Tap& a : outer) {
    for (const Tap& b : inner) result.push_back({a.cell * length + b.cell, a.weight * b.weight});
  }
}

/// The cell that stands in for `cell` of an axis, or a negative number if there is none.
int64_t CellWithin(const GridSample& op, int64_t cell, int64_t length) {
  if (cell >= 0 && cell < length) return cell;
  if (op.outside == Outside::kZeros || length == 0) return -1;
  if (op.outside == Outside::kBorder || length == 1) return std::clamp<int64_t>(cell, 0, length - 1);
  const int64_t period = op.align_corners ? 2 * length - 2 : 2 * length;
  const int64_t phase = (cell % period + period) % period;
  return phase < length ? phase : period - phase - (op.align_corners ? 0 : 1);
}

void TapsAlong(const GridSample& op, double coordinate, int64_t length, Taps& taps) {
  taps.clear();
  if (std::isnan(coordinate)) return;
  const auto cells = static_cast<double>(length);
  coordinate = std::clamp(coordinate, -kFarthest / (cells + 1), kFarthest / (cells + 1));
  const double place = op.align_corners ? (coordinate + 1) / 2 * (cells - 1) : ((coordinate + 1) * cells - 1) / 2;
  const auto add = [&](double cell, double weight) {
    const int64_t within = CellWithin(op, static_cast<int64_t>(cell), length);
    if (within >= 0) taps.push_back({within, weight});
  };
  // A place halfway between two cells is seldom exactly that in a wider type than it was given in.
  if (op.interpolation == Interpolation::kNearest) return add(std::nearbyint(static_cast<float>(place)), 1);
  const int reach = op.interpolation == Interpolation::kCubic ? 2 : 1;
  for (int offset = 1 - reach; offset <= reach; ++offset) {
    const double cell = std::floor(place) + offset;
    const double distance = std::fabs(cell - place);
    add(cell, reach == 2 ? CubicWeight(distance, kGridCubicSlope) : 1 - distance);
  }
}

/// One side of a box, divided into bins.
class Side {
 public:
  Side(double start, double end, int64_t bins, int64_t samples) : start_(start), bin_((end - start) / bins) {
    const double count = samples > 0 ? samples : std::ceil(static_cast<float>(bin_));
    if (!(count <= kMostSamples) || !std::isfinite(bin_)) InvalidArgument("a box reaches from {} to {}", start, end);
    samples_ = static_cast<int64_t>(std::max(count, 0.0));
  }

  int64_t samples() const { return samples_; }

  /// The taps of all the samples of a bin. One that is over a cell outside the axis has no weight.
  void TapsOf(int64_t bin, int64_t length, Taps& taps) const {
    taps.clear();
    for (int64_t sample = 0; sample < samples_ && length > 0; ++sample) {
      const double place = start_ + (bin + (sample + 0.5) / samples_) * bin_;
      const double share = place < -1 || place > length ? 0 : 1;
      const double within = std::clamp<double>(place, 0, length - 1);
      const auto low = static_cast<int64_t>(within);
      taps.push_back({low, share * (1 - (within - low))});
      taps.push_back({std::min(low + 1, length - 1), share * (within - low)});
    }
  }

 private:
  double start_;
  double bin_;
  int64_t samples_;
};

template <class T>
double WeightedSum(const Taps& taps, const T* channel) {
  double sum = 0;
  for (const Tap& tap : taps) sum += tap.weight * channel[tap.cell];
  return sum;
}

template <class T>
double LargestTerm(const Taps& taps, const T* channel) {
  double largest = taps.empty() ? 0 : -INFINITY;
  for (const Tap& tap : taps) largest = std::max(largest, tap.weight * channel[tap.cell]);
  return largest;
}

template <class T>
void Sample(const GridSample& op, Operands in, const TensorView& out) {
  const Shape& shape = in[0].shape;
  const int axes = shape.rank() - 2;
  const int64_t cells = shape.Product(2, shape.rank());
  const int64_t places = out.shape.Product(2, shape.rank());
  const ReadAs<T> x(in[0]);
  const ReadAs<double> grid(in[1]);
  WriteAs<T> y(out);
  Taps taps;
  Taps along;
  Taps crossed;
  for (int64_t place = 0; place < shape[0] * places; ++place) {
    taps = {{0, 1}};
    for (int axis = 0; axis < axes; ++axis) {
      TapsAlong(op, grid[(place + 1) * axes - 1 - axis], shape[axis + 2], along);
      Cross(taps, along, shape[axis + 2], crossed);
      taps.swap(crossed);
    }
    const int64_t first = place / places * shape[1];
    for (int64_t channel = first; channel < first + shape[1]; ++channel) {
      y[channel * places + place % places] = static_cast<T>(WeightedSum(taps, x.data() + channel * cells));
    }
  }
}

template <class T>
void Align(const RoiAlign& op, Operands in, const TensorView& out) {
  const Shape& shape = in[0].shape;
  const int64_t bins = op.rows * op.columns;
  const ReadAs<T> x(in[0]);
  const ReadAs<double> boxes(in[1]);
  WriteAs<T> y(out);
  Taps row_taps;
  Taps column_taps;
  Taps taps;
  for (int64_t box = 0; box < out.shape[0]; ++box) {
    const int64_t image = IndexAt(in[2], box);
    if (image < 0 || image >= shape[0]) InvalidArgument("a box is in image {} of a batch of {}", image, shape[0]);
    const Side across(boxes[4 * box], boxes[4 * box + 2], op.columns, op.samples);
    const Side down(boxes[4 * box + 1], boxes[4 * box + 3], op.rows, op.samples);
    const auto count = static_cast<double>(std::max<int64_t>(across.samples() * down.samples(), 1));
    for (int64_t bin = 0; bin < bins; ++bin) {
      down.TapsOf(bin / op.columns, shape[2], row_taps);
      across.TapsOf(bin % op.columns, shape[3], column_taps);
      Cross(row_taps, column_taps, shape[3], taps);
      for (int64_t channel = 0; channel < shape[1]; ++channel) {
        const T* plane = x.data() + (image * shape[1] + channel) * shape[2] * shape[3];
        const double value = op.largest ? LargestTerm(taps, plane) : WeightedSum(taps, plane) / count;
        y[(box * shape[1] + channel) * bins + bin] = static_cast<T>(value);
      }
    }
  }
}

}  // namespace

void GridSample::Infer(Operands in, OutputTypes out) const {
  RequireFloat(in[0], "the input");
  RequireFloat(in[1], "the grid");
  if (!in[0].shape.ranked() && !in[1].shape.ranked()) return SetOutput(out, 0, in[0].dtype, Shape::Unranked());
  const int rank = std::max({in[0].shape.rank(), in[1].shape.rank(), 3});
  const Shape x = ShapeOfRank(in[0], rank, "the input");
  const Shape grid = ShapeOfRank(in[1], rank, "the grid");
  if (!Compatible(x[0], grid[0]) || !Compatible(grid.back(), rank - 2)) {
    InvalidModel("a grid of shape {} does not fit an input of shape {}", grid, x);
  }
  SetOutput(out, 0, in[0].dtype, Joined({std::max(x[0], grid[0]), x[1]}, Part(grid, 1, rank - 1)));
}

void GridSample::Evaluate(Operands in, Operands out) const {
  in[0].dtype == DType::kFloat64 ? Sample<double>(*this, in, out[0]) : Sample<float>(*this, in, out[0]);
}

void RoiAlign::Infer(Operands in, OutputTypes out) const {
  if (rows < 1 || columns < 1 || samples < 0) InvalidModel("it has {} x {} bins of {} samples", rows, columns, samples);
  RequireFloat(in[0], "the input");
  RequireFloat(in[1], "the boxes");
  RequireIndices(in[2], "the batch indices");
  const int64_t boxes = ShapeOfRank(in[1], 2, "the boxes")[0];
  RequireShape(in[1], {boxes, 4}, "the boxes");
  RequireShape(in[2], {boxes}, "the batch indices");
  SetOutput(out, 0, in[0].dtype, {boxes, ShapeOfRank(in[0], 4, "the input")[1], rows, columns});
}

void RoiAlign::Evaluate(Operands in, Operands out) const {
  in[0].dtype == DType::kFloat64 ? Align<double>(*this, in, out[0]) : Align<float>(*this, in, out[0]);
}

}  // namespace triga
