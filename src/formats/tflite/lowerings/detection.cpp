#include <cmath>
#include <optional>

#include "formats/tflite/custom_options.h"
#include "formats/tflite/lowering.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/search.h"

// Choosing among a detector's boxes. The outputs have fixed shapes, with zeros after the last detection.
namespace triga::tflite {
namespace {

constexpr double kMostDetections = 1 << 20;

/// The columns of what NonMaxSuppression gives.
constexpr int64_t kClassColumn = 1;
constexpr int64_t kBoxColumn = 2;

/// `rows` with rows of zeros after them, to make `count`.
Expr FilledTo(Expr rows, Expr count) {
  const IntList pads{Ints(rows.rank(), 0), count - rows.Length(0), Ints(rows.rank() - 1, 0)};
  return Apply(Pad{}, {rows, pads.In(rows.builder())}).Reshaped({count, rows.Lengths(1, kToEnd)});
}

/// The indices of the boxes that survive, best first. The inputs are boxes, scores, and three limits.
Expr Survivors(const Call& call) {
  const std::vector<Expr> operands{call[0].Unsqueezed(0), call[1].Unsqueezed({0, 1}), call.Vector(2), call[3], call[4]};
  return Apply(NonMaxSuppression{}, operands).At(1, kBoxColumn);
}

Expr CountOf(Expr rows) { return rows.Length(0).Squeezed(0).As(DType::kInt32); }

std::vector<Expr> Suppress(const Call& call) {
  const Expr kept = Survivors(call);
  return {FilledTo(kept.As(DType::kInt32), call.Vector(2)), CountOf(kept)};
}

std::vector<Expr> SuppressWithScores(const Call& call) {
  if (!call[5].constant() || ToFloats(call[5].tensor().view()) != std::vector<float>{0}) {
    Unsupported("soft suppression is not supported: its sigma must be the constant 0");
  }
  const Expr kept = Survivors(call);
  const Expr most = call.Vector(2);
  return {FilledTo(kept.As(DType::kInt32), most), FilledTo(call[1].Gathered(0, kept), most), CountOf(kept)};
}

/// The options of TFLite_Detection_PostProcess.
class Settings {
 public:
  explicit Settings(const Call& call) : attributes_(ReadCustomOptions(call.op().custom_options)) {}

  double Number(std::string_view name, std::optional<double> fallback = {}) const {
    for (const Attribute& attribute : attributes_) {
      if (attribute.name != name) continue;
      if (const auto* whole = std::get_if<int64_t>(&attribute.value)) return static_cast<double>(*whole);
      if (const auto* real = std::get_if<float>(&attribute.value)) return *real;
    }
    if (!fallback) InvalidModel("its option {} is missing", name);
    return *fallback;
  }

  int64_t Count(std::string_view name, std::optional<double> fallback = {}) const {
    const double count = Number(name, fallback);
    if (!(count >= 1 && count <= kMostDetections)) InvalidModel("its option {} is {}", name, count);
    return static_cast<int64_t>(count);
  }

 private:
  std::vector<Attribute> attributes_;
};

/// [n, 4] as top, left, bottom and right, from offsets to anchors that are each a centre and a size.
Expr DecodeBoxes(Expr encodings, Expr anchors, const Settings& settings) {
  const auto scaled = [&](int64_t first, std::string_view down, std::string_view across) {
    const std::vector scales{static_cast<float>(settings.Number(down)), static_cast<float>(settings.Number(across))};
    const Expr divisors(anchors.builder(), anchors.builder().Constant(Array::Of({2}, scales)));
    return encodings.Sliced(1, first, first + 2) / divisors;
  };
  const Expr anchor_sizes = anchors.Sliced(1, 2, 4);
  const Expr centres = scaled(0, "y_scale", "x_scale") * anchor_sizes + anchors.Sliced(1, 0, 2);
  const Expr halves = scaled(2, "h_scale", "w_scale").Map(FunctionKind::kExp) * anchor_sizes * 0.5;
  return Concatenate({centres - halves, centres + halves}, 1);
}

/// `scores` are [classes, n].
Expr SuppressByClass(Expr boxes, Expr scores, int64_t most, const Settings& settings) {
  // A score at the threshold passes here, and would not in NonMaxSuppression.
  const float least_score = std::nextafter(static_cast<float>(settings.Number("nms_score_threshold")), -INFINITY);
  return Apply(NonMaxSuppression{}, {boxes.Unsqueezed(0), scores.Unsqueezed(0), IntList(most).In(boxes.builder()),
                                     boxes.Scalar(settings.Number("nms_iou_threshold")), boxes.Scalar(least_score)});
}

/// One element for each detection, best first.
struct Detections {
  Expr boxes;  ///< Their indices.
  Expr classes;
  Expr scores;
  Expr count;
};

/// Boxes compete by their best class, and each survivor is reported for `classes_per_box` classes.
Detections DetectAcrossClasses(Expr boxes, Expr scores, int64_t classes_per_box, const Settings& settings) {
  const Expr best = scores.Reduced(ReduceKind::kMax, 1, /*keep_axes=*/false).Unsqueezed(0);
  const Expr kept = SuppressByClass(boxes, best, settings.Count("max_detections"), settings).At(1, kBoxColumn);
  const std::vector<Expr> top =
      Apply(TopK{}, {scores.Gathered(0, kept), IntList(classes_per_box).In(boxes.builder())}, 2);
  const Expr repeated = kept.Unsqueezed(1).Expanded({1, classes_per_box});
  return {repeated.Reshaped(-1), top[1].Reshaped(-1), top[0].Reshaped(-1), kept.Length(0)};
}

Detections DetectWithinClasses(Expr boxes, Expr scores, const Settings& settings) {
  const Expr by_class = scores.Transposed({1, 0});
  const Expr kept = SuppressByClass(boxes, by_class, settings.Count("detections_per_class", 100), settings);
  const Expr count = Min(kept.Length(0), static_cast<double>(settings.Count("max_detections")));
  const Expr kept_scores = Apply(GatherND{}, {by_class, kept.Sliced(1, kClassColumn, kToEnd)});
  const std::vector<Expr> top = Apply(TopK{}, {kept_scores, count}, 2);
  const Expr best = kept.Gathered(0, top[1]);
  return {best.At(1, kBoxColumn), best.At(1, kClassColumn), top[0], count};
}

std::vector<Expr> PostProcess(const Call& call) {
  const Settings settings(call);
  const Expr boxes = DecodeBoxes(RealValues(call[0]).Squeezed(0), RealValues(call[2]), settings);
  // A background class, if there is one, comes first.
  const int64_t classes = settings.Count("num_classes");
  const Expr scores = RealValues(call[1].Squeezed(0).Sliced(1, -classes, kToEnd));
  const int64_t classes_per_box = settings.Count("max_classes_per_detection");
  const Detections found = settings.Number("use_regular_nms", 0) != 0
                               ? DetectWithinClasses(boxes, scores, settings)
                               : DetectAcrossClasses(boxes, scores, std::min(classes_per_box, classes), settings);
  const Expr rows = IntList(settings.Count("max_detections") * classes_per_box).In(call.builder());
  const auto output = [&](Expr values) { return FilledTo(values.As(DType::kFloat32), rows).Unsqueezed(0); };
  return {output(boxes.Gathered(0, found.boxes)), output(found.classes), output(found.scores),
          found.count.As(DType::kFloat32)};
}

constexpr Lowering kDetectionLowerings[] = {
    {"NON_MAX_SUPPRESSION_V4", Suppress},
    {"NON_MAX_SUPPRESSION_V5", SuppressWithScores},
    {"TFLite_Detection_PostProcess", PostProcess},
};

}  // namespace

std::span<const Lowering> DetectionLowerings() { return kDetectionLowerings; }

}  // namespace triga::tflite
