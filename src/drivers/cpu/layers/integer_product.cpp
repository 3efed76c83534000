#include <cstring>

#include "drivers/cpu/layers/product.h"
#include "drivers/cpu/layers/requantization.h"

namespace triga::cpu {
namespace {

/// Moving between uint8 and int8 flips the top bit, which moves a value and its zero point by this much.
constexpr int32_t kSignShift = 128;
constexpr int kWidestPanel = 64;

/// The kernel sums a * w over stored values. With zero points za and zw, the sum that is wanted is
///   sum (a - za)(w - zw) = sum a w - za * sum (w - zw) - zw * sum a,
/// so each column keeps its sum of w - zw, and weights that are not symmetric also need the sum of each row.
class IntegerProduct final : public Product {
 public:
  IntegerProduct(Lowering& lowering, const ProductSource& source)
      : kernels_(lowering.kernels),
        input_(EncodingOf(lowering[source.node.inputs[0]])),
        input_zero_point_(lowering[source.node.inputs[0]].quantization ? kNone : source.node.input(2)),
        flips_((input_.dtype == DType::kInt8) != (kernels_.integer.input == DType::kInt8)),
        requantization_(lowering, source.node, Channels(source), RoundUp(source.matrix.columns, kernels_.lanes)) {
    const WeightMatrix matrix = WithPaddedRuns(source);
    panels_ = Panels::Of(std::ssize(matrix.depth_offsets), matrix.columns, kernels_.lanes,
                         lowering.MethodOf(source.node).PanelVectors(kernels_.integer.panel_vectors));
    staged_size_ = SizeOf(kernels_.integer.input);
    weight_bytes_ = panels_.elements();
    reads_in_place_ = input_.dtype == kernels_.integer.input && source.run_length % kernels_.integer.group == 0;

    for (const int32_t zero_point : WeightZeroPoints(lowering.graph, source.node, Channels(source))) {
      negated_zero_points_.push_back((matrix.tensor.dtype == DType::kUint8 ? kSignShift : 0) - zero_point);
    }
    negated_zero_points_.resize(panels_.padded_columns());
    weights_ = lowering.weights.Keep<int8_t>(panels_.elements(), [&](int8_t* out) {
      PackPanels(matrix, panels_, kernels_.integer.group, lowering.threads, out);
      if (matrix.tensor.dtype == DType::kUint8) MakeSigned(matrix, out);
    });
    centered_sums_ = lowering.weights.Keep<int32_t>(panels_.padded_columns(), [&](int32_t* out) {
      const auto zeros = std::count(matrix.depth_offsets.begin(), matrix.depth_offsets.end(), kZeroDepth);
      SumColumns(panels_.depth - zeros, out);
    });
    if (std::any_of(negated_zero_points_.begin(), negated_zero_points_.end(), [](int32_t z) { return z != 0; })) {
      ones_ =
          lowering.weights.Keep<int8_t>(panels_.depth * kernels_.lanes, [&](int8_t* out) { PackOnes(matrix, out); });
    }
  }

  void Stage(const std::byte* from, std::byte* to, int64_t count) const override {
    kernels_.recode(reinterpret_cast<const uint8_t*>(from), to, count, flips_, staged_size_ > 1);
  }

  void StageZeros(const Frame& frame, std::byte* to, int64_t count) const override {
    if (staged_size_ == 1) {
      std::memset(to, StagedZeroPoint(frame), count);
    } else {
      std::fill_n(reinterpret_cast<int16_t*>(to), count, StagedZeroPoint(frame));
    }
  }

  size_t ScratchBytes(int64_t rows) const override {
    return RoundUp(rows, kWidestPanel) * sizeof(int32_t) +
           (requantization_.through_floats() ? rows * panels_.width * sizeof(float) : 0);
  }

  void Multiply(const Frame& frame, const Ending& ending, const ProductCall& call) const override {
    auto* row_sums = reinterpret_cast<int32_t*>(call.scratch);
    auto* floats = reinterpret_cast<float*>(row_sums + RoundUp(call.rows, kWidestPanel));
    alignas(kAlignment) int32_t corrections[kWidestPanel] = {};
    if (ones_)
      kernels_.integer.multiply({call.a, ones_, {call.rows, 1}}, {{row_sums, 1}, {DType::kInt32}, corrections});

    const auto negated_zero_point = static_cast<uint32_t>(-StagedZeroPoint(frame));
    const Bounds bounds = requantization_.bounds();
    for (int64_t panel = call.panels.begin; panel < call.panels.end; ++panel) {
      const int64_t first = panels_.First(panel);
      const int64_t padded = panels_.PaddedColumns(panel);
      for (int64_t column = 0; column < padded; ++column) {
        corrections[column] = static_cast<int32_t>(negated_zero_point * centered_sums_[first + column]);
      }
      const int8_t* weights = weights_ + panels_.Offset(panel);
      const Extent extent{call.rows, panels_.Columns(panel)};
      const Rows<void> out = ending.OutAt(frame, {call.out.pixel, call.out.column + first, call.out.stride},
                                          requantization_.output_size());
      kernels_.integer.multiply({call.a, weights, extent, weights + panels_.depth * padded},
                                {.out = requantization_.through_floats() ? Rows<void>{floats, padded} : out,
                                 .encoding = requantization_.encoding(),
                                 .corrections = corrections,
                                 .row_sums = ones_ ? row_sums : nullptr,
                                 .row_sum_factors = negated_zero_points_.data() + first,
                                 .scales = requantization_.scales() + first,
                                 .offsets = requantization_.offsets() + first,
                                 .bounds = bounds});
      if (requantization_.through_floats()) requantization_.Finish({floats, padded}, out, extent);
    }
  }

 private:
  static Interval Channels(const ProductSource& source) {
    return {source.first_channel, source.first_channel + source.matrix.columns};
  }

  int32_t StagedZeroPoint(const Frame& frame) const {
    const bool is_signed = input_.dtype == DType::kInt8;
    int32_t zero_point = input_.zero_point;
    if (input_zero_point_ != kNone) {
      zero_point = is_signed ? *frame.At<int8_t>(input_zero_point_) : *frame.At<uint8_t>(input_zero_point_);
    }
    return zero_point + (flips_ ? (is_signed ? kSignShift : -kSignShift) : 0);
  }

  /// The kernel reads whole groups, so zero weights meet whatever follows each run.
  WeightMatrix WithPaddedRuns(const ProductSource& source) const {
    WeightMatrix padded = source.matrix;
    padded.depth_offsets.clear();
    const Ints& offsets = source.matrix.depth_offsets;
    for (auto run = offsets.begin(); run != offsets.end(); run += source.run_length) {
      padded.depth_offsets.insert(padded.depth_offsets.end(), run, run + source.run_length);
      padded.depth_offsets.resize(RoundUp(std::ssize(padded.depth_offsets), kernels_.integer.group), kZeroDepth);
    }
    return padded;
  }

  /// Where the weight of a depth and a column lies, in a panel `padded` wide.
  int64_t IndexInPanel(int64_t depth, int64_t column, int64_t padded) const {
    const int group = kernels_.integer.group;
    return depth / group * group * padded + column * group + depth % group;
  }

  void MakeSigned(const WeightMatrix& matrix, int8_t* weights) const {
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      for (int64_t depth = 0; depth < panels_.depth; ++depth) {
        if (matrix.depth_offsets[depth] == kZeroDepth) continue;
        int8_t* row = weights + panels_.Offset(panel) + IndexInPanel(depth, 0, panels_.PaddedColumns(panel));
        for (int64_t column = 0; column < panels_.Columns(panel); ++column)
          row[column * kernels_.integer.group] ^= -128;
      }
    }
  }

  /// As a product with a row of ones, which is as fast as the weights can be read.
  void SumColumns(int64_t real_depth, int32_t* sums) const {
    const std::vector<uint8_t> ones(panels_.depth, 1);
    std::vector<uint16_t> staged(panels_.depth);
    kernels_.recode(ones.data(), staged.data(), panels_.depth, false, staged_size_ > 1);
    const Run run{0, panels_.depth};
    for (int64_t column = 0; column < panels_.padded_columns(); ++column) {
      sums[column] = static_cast<int32_t>(real_depth * negated_zero_points_[column]);
    }
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      int32_t* part = sums + panels_.First(panel);
      kernels_.integer.multiply(
          {{staged.data(), 0, &run}, weights_ + panels_.Offset(panel), {1, panels_.Columns(panel)}},
          {{part, 0}, {DType::kInt32}, part});
    }
  }

  /// A panel whose product is the sum of each row.
  void PackOnes(const WeightMatrix& matrix, int8_t* out) const {
    std::fill_n(out, panels_.depth * kernels_.lanes, 0);
    for (int64_t depth = 0; depth < panels_.depth; ++depth) {
      out[IndexInPanel(depth, 0, kernels_.lanes)] = matrix.depth_offsets[depth] == kZeroDepth ? 0 : 1;
    }
  }

  const Kernels& kernels_;
  Encoding input_;
  TensorId input_zero_point_;  ///< If it is known only while running.
  bool flips_;
  Requantization requantization_;
  std::vector<int32_t> negated_zero_points_;
  const int8_t* weights_ = nullptr;
  const int32_t* centered_sums_ = nullptr;
  const int8_t* ones_ = nullptr;
};

}  // namespace

std::unique_ptr<Product> MakeIntegerProduct(Lowering& lowering, const ProductSource& source) {
  return std::make_unique<IntegerProduct>(lowering, source);
}

}  // namespace triga::cpu
