#include "drivers/rknn/products.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/clock.h"
#include "base/error.h"
#include "base/rounding.h"
#include "device/plugin/driver_side.h"
#include "drivers/rknn/product.h"
#include "drivers/rknn/product_sites.h"
#include "formats/rknn/node_view.h"

namespace triga::rknn {
namespace {

std::vector<float> RealValuesOf(const triga_driver_tensor& constant) {
  const Quantization quantization{{constant.scales, constant.scales + constant.scale_count},
                                  {constant.zero_points, constant.zero_points + constant.scale_count},
                                  constant.quantized_axis};
  return ToFloats({static_cast<DType>(constant.type), Shape(std::span(constant.shape, constant.rank)),
                   const_cast<void*>(constant.data), constant.scale_count != 0 ? &quantization : nullptr});
}

/// Reads a product's node, and chooses the NPU's arithmetic for it.
class ProductReader {
 public:
  ProductReader(const Npu& npu, const NodeView& node)
      : a_(EncodingOf(*node.input(0))), b_(*node.input(1)), column_axis_(1 - node.Integer("transpose_b", 0)) {
    definition_ = {.depth = b_.shape[1 - column_axis_], .columns = b_.shape[column_axis_]};
    if (npu.TilingOf(abi::ProductType::kInt8ToInt32) && IsInteger(a_.dtype) && HasPlainInt8Columns()) {
      ReadAsInt8();
    } else {
      ReadAsFloat16();
    }
    if (node.input(2)) AddBias(RealValuesOf(*node.input(2)));
    definition_.ending.activation = {ParseEnum<FunctionKind>(node.Choice("function", "Identity")),
                                     node.Float("alpha", 0), node.Float("beta", 0)};
  }

  const ProductDefinition& definition() const { return definition_; }
  const Placed& weights() const { return weights_; }

 private:
  /// Whether each column is its stored integers times one scale.
  bool HasPlainInt8Columns() const {
    return b_.type == TRIGA_DRIVER_INT8 && (b_.scale_count <= 1 || b_.quantized_axis == column_axis_) &&
           std::ranges::count(std::span(b_.zero_points, b_.scale_count), 0) == b_.scale_count;
  }

  void SetWeights(DType dtype, const void* data) {
    const Extent extent{1, 1, definition_.depth, definition_.columns};
    weights_ = {column_axis_ == 1 ? Layout::ChannelsLast({dtype}, extent) : Layout::ChannelsFirst({dtype}, extent),
                static_cast<std::byte*>(const_cast<void*>(data))};
  }

  void ReadAsFloat16() {
    definition_.type = abi::ProductType::kFloat16ToFloat32;
    definition_.a = {DType::kFloat16};
    if (b_.scale_count == 0) return SetWeights(static_cast<DType>(b_.type), b_.data);
    dequantized_ = RealValuesOf(b_);
    SetWeights(DType::kFloat32, dequantized_.data());
  }

  /// The library's own scales are reported to give zeros, so the NPU sums raw integers and the CPU scales them.
  void ReadAsInt8() {
    definition_.type = abi::ProductType::kInt8ToInt32;
    definition_.a = {DType::kInt8, a_.scale, a_.zero_point - (a_.dtype == DType::kUint8 ? 128 : 0)};
    SetWeights(DType::kInt8, b_.data);
    if (definition_.a == Encoding{DType::kInt8} && b_.scale_count == 0) return;
    std::vector<double> column(definition_.depth);
    for (int64_t index = 0; index < definition_.columns; ++index) {
      ReadLine(weights_.From({0, 0, 0, index}).data, weights_.layout.encoding, weights_.layout.axes[2], column);
      const double scale = double{a_.scale} * (b_.scale_count == 0 ? 1 : b_.scales[b_.scale_count > 1 ? index : 0]);
      definition_.ending.scales.push_back(scale);
      definition_.ending.offsets.push_back(-scale * definition_.a.zero_point *
                                           std::reduce(column.begin(), column.end()));
    }
  }

  void AddBias(const std::vector<float>& bias) {
    Ending& ending = definition_.ending;
    ending.scales.resize(definition_.columns, 1);
    ending.offsets.resize(definition_.columns, 0);
    std::ranges::transform(ending.offsets, bias, ending.offsets.begin(), std::plus());
  }

  Encoding a_;
  const triga_driver_tensor& b_;
  int64_t column_axis_;
  ProductDefinition definition_;
  std::vector<float> dequantized_;
  Placed weights_;
};

class Products final : public LoadedRegion {
 public:
  Products(const Device& device, const triga_driver_region& region)
      : sites_(FindProductSites(device.npu(), *region.graph)) {
    const triga_driver_graph& graph = *region.graph;
    size_t covered = 0;
    for (const ProductSite& site : sites_) covered += site.nodes.size();
    if (covered != graph.node_count) Fail(ErrorCode::kDevice, "without a program the NPU does only matrix products");
    for (const ProductSite& site : sites_) {
      const ProductReader reader(device.npu(), NodeView(graph, *graph.nodes[site.nodes.front()]));
      products_.emplace_back(device, reader.definition(), reader.weights(), region.priority);
    }
  }

  size_t ScratchBytes(const triga_driver_graph& bound) const override { return ScratchBefore(bound, std::nullopt); }

  void Run(triga_driver_call& call, const triga_driver_run& run) override {
    for (size_t index = 0; index < sites_.size(); ++index) {
      const ProductSite& site = sites_[index];
      const ProductDefinition& definition = products_[index].definition();
      const Matrix a = Locate(run, site.a);
      const auto rows = static_cast<int64_t>(a.operand.piece.bytes / SizeOf(a.encoding.dtype)) / definition.depth;
      const double start = Now();
      products_[index].Run(call, a, Locate(run, site.c), rows);
      if (!run.profile) continue;
      plugin::Report(call, fmt::format("matmul {}", definition.a.dtype), site.nodes, Now() - start,
                     2.0 * static_cast<double>(rows * definition.depth * definition.columns));
    }
  }

 private:
  /// Each result that stays within the region has scratch of its own.
  size_t ScratchBefore(const triga_driver_graph& graph, std::optional<int32_t> tensor) const {
    size_t bytes = 0;
    for (const ProductSite& site : sites_) {
      if (site.c.tensor == tensor) break;
      if (std::ranges::count(std::span(graph.outputs, graph.output_count), site.c.tensor) != 0) continue;
      bytes += RoundUp(static_cast<int64_t>(graph.tensors[site.c.tensor]->bytes), kPieceAlignment);
    }
    return bytes;
  }

  Matrix Locate(const triga_driver_run& run, const ProductSite::End& end) const {
    const triga_driver_graph& graph = *run.binding->graph;
    const triga_driver_tensor& tensor = *graph.tensors[end.tensor];
    const size_t input = std::find(graph.inputs, graph.inputs + graph.input_count, end.tensor) - graph.inputs;
    const size_t output = std::find(graph.outputs, graph.outputs + graph.output_count, end.tensor) - graph.outputs;
    Matrix matrix{.encoding = EncodingOf(tensor), .width = end.width};
    if (input < graph.input_count || output < graph.output_count) {
      matrix.operand = Operand::Of(input < graph.input_count ? *run.inputs[input] : *run.outputs[output], tensor.bytes);
    } else {
      matrix.operand = {static_cast<std::byte*>(run.scratch) + ScratchBefore(graph, end.tensor),
                        {.bytes = tensor.bytes}};
    }
    return matrix;
  }

  std::vector<ProductSite> sites_;
  std::deque<Product> products_;
};

}  // namespace

std::unique_ptr<LoadedRegion> LoadProducts(const Device& device, const triga_driver_region& region) {
  return std::make_unique<Products>(device, region);
}

}  // namespace triga::rknn
