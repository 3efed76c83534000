#include "ir/ops/indexing.h"

#include <cfloat>

#include "formats/tflite/lowerings/weights.h"
#include "ir/ops/search.h"

namespace triga::tflite {
namespace {

/// A vector as a tensor of `rank` axes that lies along `axis`.
Expr Along(Expr vector, int axis, int rank) {
  Ints lengths(rank, 1);
  lengths[axis] = -1;
  return vector.Reshaped(lengths);
}

Expr GatherSlices(const Call& call) {
  int64_t batch_axes = call.Get(option::kGatherBatchAxes);
  if (batch_axes < 0) batch_axes += call[1].rank();
  return Apply(Gather{call.Get(option::kGatherAxis), batch_axes}, {call[0], call[1]});
}

/// A quantized table may have a scale for each row. Only the rows that are looked up become floats.
Expr EmbeddingLookup(const Call& call) {
  if (!IsFloat(call.Output().dtype)) return call[1].Gathered(0, call[0]);
  const Expr table = Weights(call, 1, {call.builder(), call.builder().Scalar(DType::kFloat32, 0)});
  const auto quantization = table.tensor().quantization;
  if (!quantization || !quantization->per_axis()) return table.Gathered(0, call[0]);
  if (quantization->axis != 0) return RealValues(table).Gathered(0, call[0]);
  const auto of_rows = [&](const auto& values) {
    const Expr all(call.builder(), call.builder().Constant(Array::Of({std::ssize(values)}, values)));
    return Along(all.Gathered(0, call[0]).As(DType::kFloat32), 0, table.rank());
  };
  const Expr rows = StoredIntegers(table).Gathered(0, call[0]).As(DType::kFloat32);
  return (rows - of_rows(quantization->zero_points)) * of_rows(quantization->scales);
}

Expr ScatterSums(const Call& call) {
  const Expr updates = RealValues(call[1]);
  const ScatterND scatter{updates.dtype() == DType::kBool ? ScatterUpdate::kReplace : ScatterUpdate::kAdd};
  return Apply(scatter, {updates.Filled(call.Vector(2), 0), call[0], updates});
}

Expr SparseToDense(const Call& call) {
  const Expr indices = call[0].rank() == 2 ? call[0] : call[0].Reshaped({-1, 1});
  return Apply(ScatterND{}, {call[3].Expanded(call.Vector(1)), indices, call[2].Expanded(indices.Length(0))});
}

/// Combines the slices of input 0 by the segments of input 1, of which a negative one is left out.
Expr Segments(const Call& call, Expr count, ScatterUpdate update, double empty) {
  const Expr x = call[0];
  const Expr segments = call[1].As(DType::kInt64);
  // Those that are left out go to a spare row at the end.
  const Expr start = x.Filled({count + 1, x.Lengths(segments.rank(), kToEnd)}, empty);
  return Apply(ScatterND{update}, {start, Max(segments, -1).Unsqueezed(-1), x}).Sliced(0, 0, -1);
}

Expr SortedSegmentSum(const Call& call) {
  return Segments(call, Max(call.Vector(1).Reduced(ReduceKind::kMax, 0), -1) + 1, ScatterUpdate::kAdd, 0);
}

template <ScatterUpdate kUpdate>
Expr UnsortedSegments(const Call& call) {
  const bool real = IsFloat(call[0].dtype());
  double empty = kUpdate == ScatterUpdate::kMul ? 1 : 0;
  if (kUpdate == ScatterUpdate::kMax) empty = real ? -FLT_MAX : double{INT32_MIN};
  if (kUpdate == ScatterUpdate::kMin) empty = real ? FLT_MAX : double{INT32_MAX};
  return Segments(call, call.Vector(2), kUpdate, empty);
}

Expr OneHot(const Call& call) {
  const Expr hot = Equal(call[0].As(DType::kInt64).Unsqueezed(-1), Iota(call.Vector(1)));
  return Where(hot.Moved(-1, call.Get(option::kOneHotAxis)), call[2], call[3]);
}

std::vector<Expr> UniqueValues(const Call& call) {
  const std::vector<Expr> results = Apply(Unique{.sorted = false}, {call[0]}, 3);
  return {results[0], results[2].As(call.Output(1).dtype)};
}

Expr ReverseSequences(const Call& call) {
  const Expr x = call[0];
  const int axis = x.shape().Axis(call.Get(option::kSequenceAxis));
  const Expr lengths = Along(call.Vector(1), x.shape().Axis(call.Get(option::kSequenceBatchAxis)), x.rank());
  const Expr places = Along(Iota(x.Length(axis)), axis, x.rank());
  const Expr sources = Where(places < lengths, lengths - 1 - places, places);
  return Apply(GatherElements{axis}, {x, sources.Expanded(x.Lengths())});
}

/// The start moves back as far as it must for the update to fit.
Expr UpdateSlice(const Call& call) {
  const Expr x = call[0];
  const Expr update = call[1];
  const Expr starts = Min(Max(call.Vector(2), 0), x.Lengths() - update.Lengths());
  Expr offsets = starts.Scalar(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Expr places = Iota(update.Length(axis)) + starts.At(0, axis);
    offsets = offsets * x.Length(axis) + Along(places, axis, x.rank());
  }
  const std::vector<Expr> flat{x.Reshaped(-1), offsets.Reshaped(-1), update.Reshaped(-1)};
  return call.Stored(Apply(ScatterElements{}, flat)).Reshaped(x.Lengths());
}

constexpr Lowering kIndexingLowerings[] = {
    {"GATHER", GatherSlices},
    {"GATHER_ND", [](const Call& call) { return Apply(GatherND{}, {call[0], call[1]}); }},
    {"EMBEDDING_LOOKUP", EmbeddingLookup},
    {"SCATTER_ND", ScatterSums},
    {"SPARSE_TO_DENSE", SparseToDense},
    {"SEGMENT_SUM", SortedSegmentSum},
    {"UNSORTED_SEGMENT_SUM", UnsortedSegments<ScatterUpdate::kAdd>},
    {"UNSORTED_SEGMENT_PROD", UnsortedSegments<ScatterUpdate::kMul>},
    {"UNSORTED_SEGMENT_MAX", UnsortedSegments<ScatterUpdate::kMax>},
    {"UNSORTED_SEGMENT_MIN", UnsortedSegments<ScatterUpdate::kMin>},
    {"ONE_HOT", OneHot},
    {"WHERE", [](const Call& call) { return Apply(NonZero{}, {call[0]}).Transposed({1, 0}).As(call.Output().dtype); }},
    {"UNIQUE", UniqueValues},
    {"REVERSE_SEQUENCE", ReverseSequences},
    {"DYNAMIC_UPDATE_SLICE", UpdateSlice},
};

}  // namespace

std::span<const Lowering> IndexingLowerings() { return kIndexingLowerings; }

}  // namespace triga::tflite
