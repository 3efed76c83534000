#include "ir/ops/search.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/indexing.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

void Emit(DynamicContext& context, size_t index, const Shape& shape, const Ints& values) {
  Store<int64_t>(values, context.Allocate(index, shape), 0);
}

class Box {
 public:
  Box(const float* values, bool centered) {
    for (int axis = 0; axis < 2; ++axis) {
      const float a = centered ? values[axis] - values[axis + 2] / 2 : values[axis];
      const float b = centered ? values[axis] + values[axis + 2] / 2 : values[axis + 2];
      low_[axis] = std::min(a, b);
      high_[axis] = std::max(a, b);
    }
  }

  /// Whether the intersection of the two, as a share of their union, is over `threshold`.
  bool Overlaps(const Box& other, float threshold) const {
    float shared = 1;
    for (int axis = 0; axis < 2; ++axis) {
      const float side = std::min(high_[axis], other.high_[axis]) - std::max(low_[axis], other.low_[axis]);
      if (side <= 0) return false;
      shared *= side;
    }
    return shared / (area() + other.area() - shared) > threshold;
  }

 private:
  float area() const { return (high_[0] - low_[0]) * (high_[1] - low_[1]); }

  float low_[2];
  float high_[2];
};

/// Finds the boxes that survive in one class of one image.
class Suppressor {
 public:
  Suppressor(Operands in, bool centered)
      : centered_(centered),
        most_(in[2] ? IndexAt(in[2], 0) : 0),
        overlap_threshold_(in[3] ? LoadOne<float>(in[3]) : 0),
        has_score_threshold_(in[4]),
        score_threshold_(in[4] ? LoadOne<float>(in[4]) : 0) {}

  /// Calls keep(index) for each, best first.
  void Run(const float* boxes, std::span<const float> scores, FunctionRef<void(int64_t)> keep) {
    const auto is_worse = [&](int64_t a, int64_t b) {
      return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
    };
    candidates_.clear();
    for (size_t index = 0; index < scores.size(); ++index) {
      if (has_score_threshold_ ? scores[index] > score_threshold_ : !std::isnan(scores[index]))
        candidates_.push_back(index);
    }
    std::make_heap(candidates_.begin(), candidates_.end(), is_worse);
    kept_.clear();
    for (; !candidates_.empty() && std::ssize(kept_) < most_; candidates_.pop_back()) {
      std::pop_heap(candidates_.begin(), candidates_.end(), is_worse);
      const Box box(boxes + 4 * candidates_.back(), centered_);
      const auto suppresses = [&](const Box& better) { return better.Overlaps(box, overlap_threshold_); };
      if (std::any_of(kept_.begin(), kept_.end(), suppresses)) continue;
      kept_.push_back(box);
      keep(candidates_.back());
    }
  }

 private:
  bool centered_;
  int64_t most_;
  float overlap_threshold_;
  bool has_score_threshold_;
  float score_threshold_;
  Ints candidates_;
  std::vector<Box> kept_;
};

/// For each slice along an axis, the first slice that equals it; and those first slices, in order of value.
struct Duplicates {
  Duplicates(int64_t count, FunctionRef<bool(int64_t, int64_t)> less) : first_equal(count) {
    Ints order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), less);
    for (const int64_t slice : order) {
      if (distinct.empty() || less(distinct.back(), slice)) distinct.push_back(slice);
      first_equal[slice] = distinct.back();
    }
  }

  Ints first_equal;
  Ints distinct;
};

template <class T>
bool SliceBefore(const T* x, const AroundAxis& slices, int64_t a, int64_t b) {
  for (int64_t outer = 0; outer < slices.outer; ++outer) {
    for (int64_t inner = 0; inner < slices.inner; ++inner) {
      const T left = x[slices.Offset(outer, a, inner)];
      const T right = x[slices.Offset(outer, b, inner)];
      if (OrderedBefore(left, right) || OrderedBefore(right, left)) return OrderedBefore(left, right);
    }
  }
  return false;
}

}  // namespace

void NonZero::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, DType::kInt64, {in[0].shape.ranked() ? in[0].shape.rank() : kUnknown, kUnknown});
}

void NonZero::Evaluate(Operands in, DynamicContext& context) const {
  const Shape& shape = in[0].shape;
  Ints positions;
  double buffer[kChunk];
  Walk(shape, {}).ForEachRun(kChunk, [&](const Walk::Run& run) {
    const double* values = Load(in[0], {run.position, run.length}, buffer);
    for (int64_t i = 0; i < run.length; ++i) {
      if (values[i] != 0) positions.push_back(run.position + i);
    }
  });
  const int64_t count = std::ssize(positions);
  int64_t* coordinates = context.Allocate(0, {shape.rank(), count}).as<int64_t>();
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    for (int64_t i = 0; i < count; ++i) {
      coordinates[axis * count + i] = positions[i] % shape[axis];
      positions[i] /= shape[axis];
    }
  }
}

void NonMaxSuppression::Infer(Operands in, OutputTypes out) const {
  RequireFloat(in[0], "the boxes");
  RequireFloat(in[1], "the scores");
  const Shape scores = ShapeOfRank(in[1], 3, "the scores");
  RequireShape(in[0], {scores[0], scores[2], 4}, "the boxes");
  RequireIndices(in[2], "the most boxes of a class");
  RequireOneElement(in[2], "the most boxes of a class");
  for (const size_t threshold : {3, 4}) {
    RequireFloat(in[threshold], "a threshold");
    RequireOneElement(in[threshold], "a threshold");
  }
  SetOutput(out, 0, DType::kInt64, {kUnknown, 3});
}

void NonMaxSuppression::Evaluate(Operands in, DynamicContext& context) const {
  const ReadAs<float> boxes(in[0]);
  const ReadAs<float> scores(in[1]);
  const int64_t classes = in[1].shape[1];
  const int64_t count = in[1].shape[2];
  Suppressor suppressor(in, centered);
  Ints survivors;
  for (int64_t row = 0; row * count < in[1].shape.elements(); ++row) {
    const int64_t image = row / classes;
    suppressor.Run(boxes.data() + image * count * 4, std::span(scores.data() + row * count, count),
                   [&](int64_t box) { survivors.insert(survivors.end(), {image, row % classes, box}); });
  }
  Emit(context, 0, {std::ssize(survivors) / 3, 3}, survivors);
}

void Unique::Infer(Operands in, OutputTypes out) const {
  Shape shape = in[0].shape;
  const int64_t slices = shape.ranked() ? std::exchange(shape[shape.Axis(axis)], kUnknown) : kUnknown;
  SetOutput(out, 0, in[0].dtype, shape);
  SetOutput(out, 1, DType::kInt64, {kUnknown});
  SetOutput(out, 2, DType::kInt64, {slices});
  SetOutput(out, 3, DType::kInt64, {kUnknown});
}

void Unique::Evaluate(Operands in, DynamicContext& context) const {
  Shape shape = in[0].shape;
  const AroundAxis slices(shape, shape.Axis(axis));
  const TensorView inverse = context.Allocate(2, {slices.length});
  Ints first_equal;
  Ints distinct;
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    const ReadAs<T> x(in[0]);
    Duplicates found(slices.length, [&](int64_t a, int64_t b) { return SliceBefore(x.data(), slices, a, b); });
    first_equal = std::move(found.first_equal);
    distinct = std::move(found.distinct);
  });
  if (!sorted) std::sort(distinct.begin(), distinct.end());

  const int64_t count = shape[shape.Axis(axis)] = std::ssize(distinct);
  Ints place_of(slices.length);
  for (int64_t place = 0; place < count; ++place) place_of[distinct[place]] = place;
  Ints occurrences(count);
  for (int64_t slice = 0; slice < slices.length; ++slice) {
    ++occurrences[inverse.as<int64_t>()[slice] = place_of[first_equal[slice]]];
  }
  const TensorView values = context.Allocate(0, shape);
  const TensorView operands[] = {in[0], {DType::kInt64, {count}, distinct.data()}};
  if (values.bytes() > 0) Gather{axis}.Evaluate(std::span<const TensorView>(operands), std::span(&values, 1));
  Emit(context, 1, {count}, distinct);
  Emit(context, 3, {count}, occurrences);
}

}  // namespace triga
