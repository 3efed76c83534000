#include "ir/fit.h"

#include <algorithm>

#include "ir/elements.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

bool Fits(const TensorView& view, const Tensor& tensor) {
  return view.dtype == tensor.dtype && Compatible(view.shape, tensor.shape);
}

}  // namespace

double ExtentOf(const Shape& shape) {
  double extent = 1;
  for (const int64_t length : shape) extent *= static_cast<double>(std::max<int64_t>(length, 1));
  return extent;
}

void CheckSize(const TensorView& type) {
  const double bytes = ExtentOf(type.shape) * static_cast<double>(SizeOf(type.dtype));
  if (bytes <= kMaxTensorBytes) return;
  const bool exact = std::all_of(type.shape.begin(), type.shape.end(), [](int64_t length) { return length > 0; });
  Fail(ErrorCode::kLimit, "{} takes {:.0f} bytes{}, and the limit is {}", type, bytes,
       exact ? "" : " with 1 for each length that is 0 or unknown", kMaxTensorBytes);
}

void CheckInputsFit(const Graph& graph, std::span<const TensorView> inputs) {
  if (inputs.size() != graph.inputs.size()) {
    InvalidArgument("{} inputs were given, and the graph has {}", inputs.size(), graph.inputs.size());
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& tensor = graph[graph.inputs[index]];
    if (!inputs[index].shape.known() || !Fits(inputs[index], tensor)) {
      InvalidArgument("input {} \"{}\" is {}, but must be {}", index, tensor.name, inputs[index], tensor.type());
    }
    CheckSize(inputs[index]);
  }
}

void CheckOutputsFit(const Graph& graph, const Node& node, Operands outputs) {
  for (size_t index = 0; index < node.outputs.size(); ++index) {
    const Tensor& tensor = graph[node.outputs[index]];
    if (!Fits(outputs[index], tensor) || !SameQuantization(outputs[index].quantization, tensor.quantization.get())) {
      InvalidModel("{}: it gives {} where the graph has {}", node, outputs[index], tensor.type());
    }
  }
}

void CheckQuantization(const Tensor& tensor) {
  if (!tensor.quantization) return;
  const auto& [scales, zero_points, axis] = *tensor.quantization;
  const auto refuse = [&](std::string_view fault) {
    InvalidModel("the quantized tensor \"{}\", {}, {}", tensor.name, tensor.type(), fault);
  };
  if (!IsInteger(tensor.dtype)) refuse("is not of an integer type");
  if (scales.empty() || scales.size() != zero_points.size()) refuse("must have as many scales as zero points");
  if (tensor.quantization->per_axis()) {
    const bool has_axis = axis >= 0 && (!tensor.shape.ranked() || axis < tensor.shape.rank());
    if (!has_axis || (tensor.shape.ranked() && !Compatible(tensor.shape[axis], std::ssize(scales)))) {
      refuse(fmt::format("cannot have {} scales along axis {}", scales.size(), axis));
    }
  }
  const IntegerRange range = RangeOf(tensor.dtype);
  for (size_t index = 0; index < scales.size(); ++index) {
    if (!std::isfinite(scales[index]) || scales[index] < 0) refuse("has a scale that is negative or not finite");
    if (zero_points[index] < range.lowest || zero_points[index] > range.highest) {
      refuse("has a zero point outside its type");
    }
  }
}

}  // namespace triga
