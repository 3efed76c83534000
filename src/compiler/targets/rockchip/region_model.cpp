#include "compiler/targets/rockchip/region_model.h"

#include <algorithm>

#include "formats/onnx/writer.h"
#include "ir/builder.h"
#include "ir/ops/attention.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reshaping.h"

namespace triga::rockchip {
namespace {

/// Far below any score, and far within fp16.
constexpr float kMaskedScore = -10000;

/// The toolkit takes axis 1 for channels, and joins pieces that do not fill their blocks by a product with a square
/// matrix, which it stores in the blob. From this length on, that has 2 MB.
constexpr int64_t kLongChannelAxis = 1024;
constexpr int64_t kWidestChannelBlock = 16;

/// For each tensor, whether it is a picture [N, H, W, C]: a window slides over it, or over one that it is lined up
/// with.
std::vector<bool> FindPictures(const Graph& graph) {
  std::vector<bool> pictures(graph.tensors.size());
  for (bool spreading = true; std::exchange(spreading, false);) {
    for (const Node& node : graph.nodes) {
      const Op& op = node.op;
      if (op.Is<Transpose>() || IsReshaping(op) || op.Is<MatMul>() || op.Is<Attention>()) continue;
      std::vector<TensorId> lined_up = node.inputs;
      lined_up.push_back(node.outputs[0]);
      std::erase_if(lined_up,
                    [&](TensorId id) { return id == kNone || graph[id].constant() || graph[id].shape.rank() != 4; });
      const bool slides = op.Is<Conv>() || op.Is<ConvTranspose>() || op.Is<Pool>();
      if (!slides && std::ranges::none_of(lined_up, [&](TensorId id) { return pictures[id]; })) continue;
      for (const TensorId id : lined_up) {
        spreading |= !pictures[id];
        pictures[id] = true;
      }
    }
  }
  return pictures;
}

/// Gives a tensor the NPU's nearest type: int8 for 8 bits, and float for more. Biases stay as they are.
void Retype(Tensor& tensor) {
  if (tensor.quantization && tensor.dtype == DType::kUint8) {
    const Tensor original = tensor;
    Quantization shifted = *tensor.quantization;
    for (int32_t& zero_point : shifted.zero_points) zero_point -= 128;
    tensor.dtype = DType::kInt8;
    tensor.quantization = std::make_shared<Quantization>(std::move(shifted));
    if (!tensor.constant()) return;
    Array values = Array::Copy(original.view());
    for (uint8_t& value : values.view().span<uint8_t>()) value ^= 0x80;
    tensor.data = Blob(std::move(values).Release());
  } else if (SizeOf(tensor.dtype) == 2) {
    if (tensor.constant()) tensor.data = Blob(Array::Of(tensor.shape, ToFloats(tensor.view())).Release());
    tensor.dtype = DType::kFloat32;
    tensor.quantization = nullptr;
  }
}

/// Without the care for rows that are wholly masked, which would keep the toolkit from fusing it.
void AppendMaskedAttention(Builder& builder, const Node& node, const Attention& attention) {
  const TensorId products = builder.Add(MatMul{.transpose_b = true}, {node.inputs[0], node.inputs[1]});
  const TensorId scale = builder.Scalar(DType::kFloat32, attention.scale);
  const TensorId scores = builder.Add(Binary{BinaryKind::kMul}, {products, scale});
  const TensorId mask = builder.Add(Unary{Function::Clamp(kMaskedScore, -kMaskedScore)}, {node.inputs[3]});
  const TensorId shares = builder.Add(Softmax{}, {builder.Add(Binary{BinaryKind::kAdd}, {scores, mask})});
  builder.Append({MatMul{}, {shares, node.inputs[2]}, node.outputs, node.origins});
}

/// As when a detector joins the anchors of its heads, [1, anchors, values].
bool JoinsLongUnevenChannels(const Graph& graph, const Node& node) {
  const Concat* concat = node.op.As<Concat>();
  const Shape& shape = graph[node.outputs[0]].shape;
  return concat && shape.rank() == 3 && (concat->axis == 1 || concat->axis == -2) && shape[1] >= kLongChannelAxis &&
         std::ranges::any_of(node.inputs, [&](TensorId id) { return graph[id].shape[1] % kWidestChannelBlock != 0; });
}

void AppendConcatOfRows(Builder& builder, const Node& node) {
  const TensorId channel_axis = builder.Vector({1});
  std::vector<TensorId> pieces;
  for (const TensorId input : node.inputs) pieces.push_back(builder.Add(Unsqueeze{}, {input, channel_axis}));
  builder.Append({Squeeze{}, {builder.Add(Concat{2}, pieces), channel_axis}, node.outputs, node.origins});
}

void AppendNode(Builder& builder, Node node, size_t index) {
  const std::string name = rknn::NodeName(index);
  node.origins = {{std::string(node.op.name()), name}};
  builder.SetOrigins(node.origins);
  builder.graph()[node.outputs[0]].name = name + "_result";
  if (const Attention* attention = node.op.As<Attention>(); attention && node.input(3) != kNone) {
    return AppendMaskedAttention(builder, node, *attention);
  }
  if (JoinsLongUnevenChannels(builder.graph(), node)) return AppendConcatOfRows(builder, node);
  if (node.op.Is<Cast>()) node.op = Cast{DType::kFloat32};
  builder.Append(std::move(node));
}

/// Adds a float32 input, and the nodes that make `inner` of it.
void AddInput(Builder& builder, const rknn::Port& port, TensorId inner) {
  const Shape shape = builder[inner].shape;
  TensorId value = builder.Input(port.name, DType::kFloat32,
                                 port.channels_last ? Shape{shape[0], shape[3], shape[1], shape[2]} : shape);
  if (port.channels_last) value = builder.Add(Transpose{{0, 2, 3, 1}}, {value});
  builder.Append({builder[inner].quantization ? Op(Quantize{}) : Op(Cast{}), {value}, {inner}});
}

void AddOutput(Builder& builder, const rknn::Port& port, TensorId value) {
  if (port.channels_last) value = builder.Add(Transpose{{0, 3, 1, 2}}, {value});
  builder.graph().outputs.push_back(builder.Add(Cast{}, {value}));
}

}  // namespace

RegionModel WriteRegion(Graph region) {
  const std::vector<bool> pictures = FindPictures(region);
  Model model{.graph = {.tensors = std::move(region.tensors)}};
  for (Tensor& tensor : model.graph.tensors) {
    tensor.name.clear();
    Retype(tensor);
  }
  RegionModel written;
  Builder builder(model.graph);
  for (const TensorId id : region.inputs) {
    written.inputs.push_back({fmt::format("input{}", written.inputs.size()), pictures[id]});
    model.inputs.push_back({written.inputs.back().name});
    AddInput(builder, written.inputs.back(), id);
  }
  for (size_t index = 0; index < region.nodes.size(); ++index) AppendNode(builder, region.nodes[index], index);
  builder.SetOrigins({});
  for (const TensorId id : region.outputs) {
    written.outputs.push_back({fmt::format("output{}", written.outputs.size()), pictures[id]});
    model.outputs.push_back({written.outputs.back().name});
    AddOutput(builder, written.outputs.back(), id);
  }
  written.onnx = onnx::Write(model);
  return written;
}

}  // namespace triga::rockchip
