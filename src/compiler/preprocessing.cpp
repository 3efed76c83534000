#include "compiler/preprocessing.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/letter_case.h"
#include "compiler/frame_settings.h"
#include "ir/expression.h"
#include "ir/model_inputs.h"
#include "ir/ops/conversion.h"

namespace triga {
namespace {

bool ChannelsComeFirst(const Shape& shape, const FrameSettings& settings) {
  if (shape.rank() != 3 && (shape.rank() != 4 || shape[0] > 1)) {
    InvalidArgument("its shape {} is not that of one picture", shape);
  }
  if (settings.channels_first) return *settings.channels_first;
  const auto is_channels = [](int64_t length) { return length == 1 || length == 3; };
  const bool first = is_channels(shape[shape.rank() - 3]);
  if (first == is_channels(shape.back())) {
    InvalidArgument("cannot tell which axis of {} holds 1 or 3 channels; set the layout, or fix the shape", shape);
  }
  return first;
}

/// Completes `read` for a model's input of that shape.
ReadFrame FittedTo(ReadFrame read, const Shape& shape, bool channels_first) {
  const int rows = shape.rank() - (channels_first ? 2 : 3);
  const int64_t channels = channels_first ? shape[rows - 1] : shape.back();
  read.height = shape[rows];
  read.width = shape[rows + 1];
  if (std::min({read.height, read.width, channels}) == kUnknown) {
    InvalidArgument("its shape {} does not say what size to make a frame; fix the shape, as --shape does", shape);
  }
  if (channels != 1 && channels != 3) InvalidArgument("its shape {} has {} channels, not 1 or 3", shape, channels);
  if (channels == 1) read.colors = ColorOrder::kGray;
  return read;
}

/// Without a mean or a deviation, an 8-bit input takes the levels as they are, less 128 if it is signed.
Expr InTypeOf(const Tensor& input, Expr picture, bool normalized) {
  if (IsFloat(input.dtype)) return picture.As(input.dtype);
  if (normalized && input.quantization) return ApplyQuantized(Quantize{}, {picture}, input.dtype, *input.quantization);
  if (normalized)
    InvalidArgument("it takes {} pixels, which the model normalises itself; leave out mean and std", input.dtype);
  const Quantization levels{{1}, {input.dtype == DType::kInt8 ? -128 : 0}};
  const Expr stored = ApplyQuantized(Quantize{}, {picture}, input.dtype, levels);
  if (!input.quantization) return Apply(Reinterpret{}, {stored});
  return ApplyQuantized(Reinterpret{}, {stored}, input.dtype, *input.quantization);
}

/// The frame's tensor and its port.
std::pair<Tensor, Port> FrameInput(const std::string& name, const FrameSettings& settings) {
  Tensor frame{.name = name, .dtype = DType::kUint8, .shape = {kUnknown, kUnknown}};
  if (settings.strided) return {frame, {name, {"rows", "stride"}}};
  if (!settings.size.empty()) frame.shape = {settings.size[1], settings.size[0]};
  if (settings.read.format == PixelFormat::kNv12) {
    if (frame.shape.known()) frame.shape[0] += frame.shape[0] / 2;
    return {frame, {name, {"rows", "width"}}};
  }
  frame.shape.push_back(3);
  return {frame, {name, {"height", "width", ""}}};
}

/// Adds a port after the user's own, and so before those of the states.
TensorId AddPort(std::vector<Port>& ports, std::vector<TensorId>& tensors, const std::string& name, TensorId tensor) {
  for (const Port& port : ports) {
    if (port.name == name) InvalidArgument("the model already uses the name \"{}\"", name);
  }
  tensors.insert(tensors.begin() + std::ssize(ports), tensor);
  ports.push_back({name});
  return tensor;
}

/// The second operand of ReadFrame: nothing, a constant, or a new input.
Expr FrameSize(Model& model, Builder& builder, const std::string& name, const FrameSettings& settings) {
  if (!settings.strided) return {};
  if (!settings.size.empty()) return IntList(settings.size).In(builder);
  const TensorId size = model.graph.AddTensor({.name = name + ".size", .dtype = DType::kInt32, .shape = {2}});
  return {builder, AddPort(model.inputs, model.graph.inputs, name + ".size", size)};
}

void PutInFront(Model& model, size_t index, const FrameSettings& settings) {
  Graph& graph = model.graph;
  const std::string name = model.inputs[index].name;
  const TensorId old_id = graph.inputs[index];
  const Tensor old_input = graph[old_id];
  const bool channels_first = ChannelsComeFirst(old_input.shape, settings);
  const ReadFrame read = FittedTo(settings.read, old_input.shape, channels_first);

  std::vector<Node> rest = std::exchange(graph.nodes, {});
  Builder builder(graph);
  builder.SetOrigins({{"Preprocessing", name}});
  auto [frame, port] = FrameInput(name, settings);
  model.inputs[index] = std::move(port);
  const Expr source(builder, graph.inputs[index] = graph.AddTensor(std::move(frame)));
  const std::vector<Expr> results = Apply(read, {source, FrameSize(model, builder, name, settings)}, 2);
  Expr picture = InTypeOf(old_input, results[0], !read.mean.empty() || !read.deviation.empty());
  if (channels_first) picture = picture.Transposed({0, 3, 1, 2});
  if (old_input.shape.rank() == 3) picture = picture.Squeezed(0);

  for (Node& node : rest) {
    std::replace(node.inputs.begin(), node.inputs.end(), old_id, picture.id());
    graph.nodes.push_back(std::move(node));
  }
  std::replace(graph.outputs.begin(), graph.outputs.end(), old_id, picture.id());
  AddPort(model.outputs, graph.outputs, name + ".mapping", results[1].id());
}

/// The value of kFrameKey.
std::string KindOfFrames(const FrameSettings& settings) {
  const ReadFrame& read = settings.read;
  const std::string format = LowerCase(ToString(read.format));
  if (settings.strided) return format + " strided";
  const bool names_matrix = read.format == PixelFormat::kNv12 && read.matrix != YuvMatrix::kBt601;
  return names_matrix ? fmt::format("{} {}", format, ToString(read.matrix)) : format;
}

std::string Describe(const Preprocessing& settings) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : settings) pairs.push_back(fmt::format("{}={}", key, value));
  return Join(pairs, " ");
}

}  // namespace

void AddPreprocessing(Model& model, std::string name, const Preprocessing& settings) {
  if (name.empty()) {
    if (model.inputs.size() != 1)
      InvalidArgument("the model has {} inputs; name the one to preprocess", model.inputs.size());
    name = model.inputs[0].name;
  }
  const size_t index = InputIndex(model, name);
  try {
    std::string& frames = model.metadata[fmt::format("{}{}", kFrameKey, name)];
    if (!frames.empty()) InvalidArgument("it has some already; compile the original model");
    const FrameSettings parsed(settings);
    frames = KindOfFrames(parsed);
    model.metadata["triga.preprocessing." + name] = Describe(settings);
    PutInFront(model, index, parsed);
  } catch (const Error& error) {
    InvalidArgument("the preprocessing of input \"{}\": {}", name, error.what());
  }
}

}  // namespace triga
