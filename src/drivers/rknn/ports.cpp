#include "drivers/rknn/ports.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ir/shape.h"

namespace triga::rknn {
namespace {

using abi::Format;
using abi::Question;

/// Indexed by abi::Type.
constexpr DType kDTypes[] = {DType::kFloat32, DType::kFloat16, DType::kInt8,   DType::kUint8, DType::kInt16,
                             DType::kUint16,  DType::kInt32,   DType::kUint32, DType::kInt64, DType::kBool};

[[noreturn]] void Mismatch(std::string_view cause) {
  Fail(ErrorCode::kDevice, "it is for another region: {}; make the package again with `triga compile --target`", cause);
}

Shape ShapeIn(const uint32_t* dims, uint32_t rank) {
  Shape shape;
  for (const uint32_t length : std::span(dims, std::min<size_t>(rank, abi::kMostDims))) shape.push_back(length);
  return shape;
}

Shape ChannelsLastShape(const Shape& nchw) { return {nchw[0], nchw[2], nchw[3], nchw[1]}; }

Extent ExtentOf(const Shape& shape, Format format) {
  if (shape.rank() != 4) return {1, 1, 1, shape.elements()};
  const Shape nhwc = format == Format::kNhwc ? shape : ChannelsLastShape(shape);
  return {nhwc[0], nhwc[1], nhwc[2], nhwc[3]};
}

Encoding PortEncoding(const abi::Port& port) {
  const auto type = static_cast<size_t>(port.type);
  if (type >= std::size(kDTypes)) Fail(ErrorCode::kDevice, "\"{}\" has a type that Triga lacks", TextIn(port.name));
  const DType dtype = kDTypes[type];
  // The library calls floats and plain integers affine too.
  if (!IsInteger(dtype) || SizeOf(dtype) > 2 || port.quantization == abi::Quantization::kNone) return {dtype};
  if (port.quantization == abi::Quantization::kFixedPoint) return {dtype, std::ldexp(1.0f, -port.fraction_bits)};
  return {dtype, port.scale, port.zero_point};
}

/// Nothing for a layout that is not documented, such as planes with padding between them.
std::optional<Layout> NativeLayoutOf(const abi::Port& port, const Extent& extent) {
  const Encoding encoding = PortEncoding(port);
  const Shape dims = ShapeIn(port.dims, port.rank);
  const auto [batch, height, width, channels] = extent;
  const bool dense_rows = port.row_stride == 0 || port.row_stride == width;
  if (port.format == Format::kBlocked) {
    if (dims.rank() != 5 || dims != Shape{batch, dims[1], height, width, dims[4]} || !Axis::IsWidth(dims[4]) ||
        dims[1] * dims[4] < channels || !dense_rows || dims.elements() * SizeOf(encoding.dtype) != port.padded_bytes) {
      return std::nullopt;
    }
    return Layout::Blocked(encoding, {batch, height, width, dims[1] * dims[4]}, dims[4]);
  }
  if (ExtentOf(dims, port.format) != extent) return std::nullopt;
  if (dims.rank() != 4) return Layout::ChannelsFirst(encoding, extent);
  if (port.format != Format::kNhwc)
    return dense_rows ? std::optional(Layout::ChannelsFirst(encoding, extent)) : std::nullopt;
  return Layout::ChannelsLast(encoding, {batch, height, std::max<int64_t>(width, port.row_stride), channels});
}

/// Puts one context's answers together.
class Matcher {
 public:
  Matcher(const Context& context, const Program& program, const triga_driver_graph& region)
      : context_(context), program_(program), region_(region) {
    if (!context.Ask(Question::kPortCounts, counts_)) Fail(ErrorCode::kDevice, "librknnrt.so lists no ports for it");
    if (counts_.inputs != region.input_count || counts_.outputs != region.output_count ||
        program.inputs.size() != region.input_count || program.outputs.size() != region.output_count) {
      Mismatch("the numbers of inputs or outputs differ");
    }
    SelectShapes();
  }

  MatchedPort Input(size_t index) const {
    const abi::Port port =
        Find(listed_ ? Question::kCurrentInput : Question::kInput, counts_.inputs, program_.inputs[index]);
    MatchedPort input = Match(port, program_.inputs[index], *region_.tensors[region_.inputs[index]]);
    const bool is_pixels = input.layout.encoding == Encoding{DType::kUint8} && HoldsReals(port);
    input.native = Native(listed_ ? Question::kCurrentNativeInput : Question::kNativeInput, port.index, input.extent);
    if (input.native && !program_.wrapped) {
      input.native->port.pass_through = 1;
    } else if (input.native && is_pixels && input.native->port.format == Format::kNhwc &&
               port.type == abi::Type::kInt8) {
      // The NPU then applies the blob's own mean and deviation.
      input.native->port.type = abi::Type::kUint8;
      input.native->layout.encoding = {DType::kUint8};
    } else {
      input.native.reset();
    }
    if (HoldsReals(port)) Retype(input, is_pixels ? abi::Type::kUint8 : abi::Type::kFloat32);
    return input;
  }

  MatchedPort Output(size_t index) const {
    const abi::Port port =
        Find(listed_ ? Question::kCurrentOutput : Question::kOutput, counts_.outputs, program_.outputs[index]);
    MatchedPort output = Match(port, program_.outputs[index], *region_.tensors[region_.outputs[index]]);
    const auto is_alike = [&](const std::optional<Form>& form) {
      return form && AreAlike(form->layout, output.layout, output.extent);
    };
    output.native =
        Native(listed_ ? Question::kCurrentNativeOutput : Question::kNativeOutput, port.index, output.extent);
    if (!listed_ && port.rank == 4 && !is_alike(output.native)) {
      const std::optional<Form> rows = Native(Question::kChannelsLastOutput, port.index, output.extent);
      if (is_alike(rows) && rows->bytes == output.bytes) output.native = rows;
    }
    return output;
  }

 private:
  static bool HoldsReals(const abi::Port& port) { return port.type <= abi::Type::kInt16; }

  /// The library is given real values, in a type that it cannot take for stored ones.
  static void Retype(MatchedPort& input, abi::Type type) {
    input.plain.port.type = type;
    input.plain.layout.encoding = {kDTypes[static_cast<size_t>(type)]};
    input.plain.bytes = input.plain.layout.Bytes(input.extent);
  }

  abi::Port Ask(Question question, uint32_t index) const {
    abi::Port port{.index = index};
    if (!context_.Ask(question, port)) Fail(ErrorCode::kDevice, "librknnrt.so does not describe its port {}", index);
    return port;
  }

  abi::Port Find(Question question, uint32_t count, const Port& wanted) const {
    for (uint32_t index = 0; index < count; ++index) {
      if (const abi::Port port = Ask(question, index); TextIn(port.name) == wanted.name) return port;
    }
    Mismatch(fmt::format("the blob has no \"{}\"", wanted.name));
  }

  std::optional<Form> Native(Question question, uint32_t index, const Extent& extent) const {
    abi::Port port{.index = index};
    const std::optional<Layout> layout = context_.Ask(question, port) ? NativeLayoutOf(port, extent) : std::nullopt;
    if (!layout || layout->Bytes(extent) > port.padded_bytes) return std::nullopt;
    return Form{port, *layout, port.padded_bytes};
  }

  static Shape ShapeOf(const triga_driver_tensor& tensor) { return Shape(std::span(tensor.shape, tensor.rank)); }

  static MatchedPort Match(const abi::Port& port, const Port& link, const triga_driver_tensor& tensor) {
    const Shape dims = ShapeIn(port.dims, port.rank);
    const Shape shape = ShapeOf(tensor);
    const Extent extent = ExtentOf(dims, port.format);
    if (tensor.bytes == 0 || (link.channels_last ? shape != Shape(extent) : shape.elements() != dims.elements())) {
      Mismatch(fmt::format("\"{}\" is {} in the blob and {} in the model", link.name, dims, shape));
    }
    const auto dense = [&](bool channels_last, Encoding encoding) {
      return channels_last ? Layout::ChannelsLast(encoding, extent) : Layout::ChannelsFirst(encoding, extent);
    };
    const Layout plain = dense(port.format == Format::kNhwc, PortEncoding(port));
    return {extent, dense(link.channels_last, EncodingOf(tensor)), tensor.bytes, {port, plain, plain.Bytes(extent)}};
  }

  /// The shape of the region's input that is the blob's `port`, with its axes as `format` has them.
  Shape WantedShape(const abi::Port& port, Format format) const {
    const auto link = std::ranges::find(program_.inputs, TextIn(port.name), &Port::name);
    if (link == program_.inputs.end()) Mismatch(fmt::format("the model has no \"{}\"", TextIn(port.name)));
    const Shape shape = ShapeOf(*region_.tensors[region_.inputs[link - program_.inputs.begin()]]);
    if (shape.rank() != 4 || link->channels_last == (format == Format::kNhwc)) return shape;
    return link->channels_last ? Shape{shape[0], shape[3], shape[1], shape[2]} : ChannelsLastShape(shape);
  }

  void SelectShapes() {
    std::vector<abi::Port> ports;
    const auto list = std::make_unique<abi::ListedShapes>();
    for (list->index = 0; list->index < counts_.inputs; list->index = ports.size()) {
      // A blob with one shape refuses the question.
      if (!context_.Ask(Question::kListedShapes, *list) || list->count == 0) return;
      abi::Port& port = ports.emplace_back(Ask(Question::kInput, ports.size()));
      const Shape wanted = WantedShape(port, list->format);
      const std::span listed(list->dims, std::min<size_t>(list->count, abi::kMostListedShapes));
      const auto found =
          std::ranges::find(listed, wanted, [&](const uint32_t* dims) { return ShapeIn(dims, list->rank); });
      if (found == listed.end())
        Mismatch(fmt::format("the blob does not list {} for \"{}\"", wanted, TextIn(port.name)));
      std::ranges::copy(*found, port.dims);
      port.format = list->format;
    }
    Check(context_.library().Change(&abi::Functions::set_input_shapes, context_.handle(), ports.size(), ports.data()),
          "select the shapes");
    listed_ = true;
  }

  const Context& context_;
  const Program& program_;
  const triga_driver_graph& region_;
  abi::PortCounts counts_{};
  bool listed_ = false;
};

}  // namespace

MatchedPorts MatchPorts(const Context& context, const Program& program, const triga_driver_graph& region) {
  const Matcher matcher(context, program, region);
  MatchedPorts ports;
  for (size_t index = 0; index < region.input_count; ++index) ports.inputs.push_back(matcher.Input(index));
  for (size_t index = 0; index < region.output_count; ++index) ports.outputs.push_back(matcher.Output(index));
  return ports;
}

}  // namespace triga::rknn
