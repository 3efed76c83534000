#include "runtime/shape_switch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/log.h"
#include "ir/builder.h"
#include "ir/model_inputs.h"
#include "runtime/frame.h"

namespace triga {
namespace {

/// Copies the corner that two tensors of one rank have in common.
void CopyCorner(const TensorView& from, const TensorView& to, int axis = 0, int64_t from_index = 0,
                int64_t to_index = 0) {
  const int rank = from.shape.rank();
  const int64_t length = axis < rank ? std::min(from.shape[axis], to.shape[axis]) : 1;
  if (axis < rank) from_index *= from.shape[axis], to_index *= to.shape[axis];
  if (axis < rank && !std::equal(from.shape.begin() + axis + 1, from.shape.end(), to.shape.begin() + axis + 1)) {
    for (int64_t index = 0; index < length; ++index)
      CopyCorner(from, to, axis + 1, from_index + index, to_index + index);
    return;
  }
  const int64_t slice = from.shape.Product(axis + 1, rank) * static_cast<int64_t>(SizeOf(from.dtype));
  std::copy_n(from.as<std::byte>() + from_index * slice, length * slice, to.as<std::byte>() + to_index * slice);
}

class SwitchRunner final : public StepRunner {
 public:
  explicit SwitchRunner(const ShapeSwitch& step)
      : step_(step), frames_(step.programs()), operands_(step.inputs.size()), padded_(step.inputs.size()) {}

  void Run(Frame& frame, Workspace& workspace) override {
    for (size_t index = 0; index < operands_.size(); ++index) operands_[index] = frame[step_.inputs[index]].view;
    const size_t chosen = step_.Choose(operands_);
    if (!frames_[chosen]) frames_[chosen] = std::make_unique<Frame>(step_.program(chosen), workspace);
    const Graph& boundary = step_.program(chosen).boundary();
    bool any_padded = false;
    for (size_t index = 0; index < operands_.size(); ++index) {
      const Shape& wanted = boundary[boundary.inputs[index]].shape;
      const bool pads = wanted.known() && wanted != operands_[index].shape;
      frames_[chosen]->SetInput(index, pads ? Pad(index, wanted) : operands_[index],
                                pads ? nullptr : frame[step_.inputs[index]].buffer);
      any_padded |= pads;
    }
    const std::span<const TensorView> results = frames_[chosen]->Run();
    const std::vector<Shape> cropped = any_padded ? step_.OutputShapes(operands_) : std::vector<Shape>();
    for (size_t index = 0; index < results.size(); ++index) {
      const Shape& whole = results[index].shape;
      const Shape& shape = any_padded ? cropped[index] : whole;
      if (!std::ranges::equal(shape, whole, std::less_equal())) {
        Unsupported("output {} is {} with padded inputs, and cannot be cropped to {}", index, whole, shape);
      }
      CopyCorner(results[index], frame.Allocate(step_.outputs[index], shape).view);
    }
  }

 private:
  /// Where several axes are padded, the cells that are new to more than one take the value of the last.
  TensorView Pad(size_t index, const Shape& wanted) {
    TensorView grown = operands_[index];
    for (size_t turn = 0; const auto& [axis, value] : step_.padding(index)) {
      Shape shape = grown.shape;
      shape[axis] = wanted[axis];
      const TensorView& larger = padded_[index][turn++ % 2].Reset(grown.dtype, shape);
      const Bytes element = value.data.bytes();
      for (size_t offset = 0, end = larger.bytes(); offset < end; offset += element.size()) {
        std::memcpy(larger.as<std::byte>() + offset, element.data(), element.size());
      }
      CopyCorner(grown, larger);
      grown = larger;
    }
    return grown;
  }

  const ShapeSwitch& step_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<TensorView> operands_;
  std::vector<std::array<Array, 2>> padded_;
};

double CountElements(const std::vector<Shape>& shapes) {
  double elements = 0;
  for (const Shape& shape : shapes) elements += static_cast<double>(shape.elements());
  return elements;
}

}  // namespace

ShapeSwitch::ShapeSwitch(Model model, const ShapeList& list, StepPlan plan)
    : Step(std::move(plan)), shapes_(list.size()), padding_(model.graph.inputs.size()) {
  for (std::vector<Shape>& shapes : shapes_) {
    for (const TensorId input : model.graph.inputs) shapes.push_back(model.graph[input].shape);
  }
  Graph values;
  for (const auto& [name, input] : list.inputs) {
    const size_t index = InputIndex(model, name);
    for (size_t entry = 0; entry < shapes_.size(); ++entry) shapes_[entry][index] = input.shapes[entry];
    for (const auto& [axis, value] : input.padding) {
      const TensorId scalar = Builder(values).Scalar(model.graph[model.graph.inputs[index]].dtype, value);
      padding_[index].push_back({static_cast<int>(axis), values[scalar]});
    }
  }
  std::ranges::sort(shapes_, {}, CountElements);
  graph_ = std::move(model.graph);
}

void ShapeSwitch::Prepare() {
  for (const std::vector<Shape>& shapes : shapes_) {
    Graph fixed = graph_;
    for (size_t index = 0; index < shapes.size(); ++index) fixed[fixed.inputs[index]].shape = shapes[index];
    InferShapes(fixed);
    programs_.push_back(
        std::make_unique<Program>(std::move(fixed), plan().environment, Subkey(plan().cache_key, Join(shapes))));
  }
  try {
    programs_.push_back(std::make_unique<Program>(graph_, plan().environment, plan().cache_key));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) throw;
    programs_.emplace_back();
    why_no_other_shape_ = error.what();
  }
  if (std::ranges::all_of(padding_, &std::vector<PaddedAxis>::empty)) {
    graph_ = {};
  } else {
    resolver_.emplace(graph_);
  }
}

std::unique_ptr<StepRunner> ShapeSwitch::MakeRunner() const { return std::make_unique<SwitchRunner>(*this); }

void ShapeSwitch::Describe(std::vector<PlacedRegion>& regions) const {
  for (size_t index = 0; index < programs_.size() && programs_[index]; ++index) {
    const size_t first = regions.size();
    programs_[index]->Describe(regions);
    const std::string when =
        index < shapes_.size() ? "for " + Join(shapes_[index]) : "for any shape that is not listed";
    for (PlacedRegion& region : std::span(regions).subspan(first)) {
      region.reason = region.reason.empty() ? when : fmt::format("{}: {}", when, region.reason);
    }
  }
}

bool ShapeSwitch::Takes(const Graph& boundary, std::span<const TensorView> operands) const {
  for (size_t index = 0; index < operands.size(); ++index) {
    const Shape& wanted = boundary[boundary.inputs[index]].shape;
    Shape shape = operands[index].shape;
    if (!wanted.known()) continue;
    for (const PaddedAxis& padded : padding_[index])
      shape[padded.axis] = std::max(shape[padded.axis], wanted[padded.axis]);
    if (shape != wanted) return false;
  }
  return true;
}

size_t ShapeSwitch::Choose(std::span<const TensorView> operands) const {
  for (size_t index = 0; index < shapes_.size(); ++index) {
    if (Takes(programs_[index]->boundary(), operands)) return index;
  }
  if (!programs_.back()) Unsupported("the inputs {} have no listed shape, and {}", Join(operands), why_no_other_shape_);
  if (!warned_.exchange(true)) {
    Log(LogLevel::kWarning, "the inputs {} have no listed shape, so devices that need fixed shapes sit out",
        Join(operands));
  }
  return shapes_.size();
}

std::vector<Shape> ShapeSwitch::OutputShapes(std::span<const TensorView> operands) const {
  const ResolvedShapes resolved = resolver_->Resolve(operands);
  std::vector<Shape> shapes;
  for (const TensorId output : graph_.outputs) shapes.push_back(resolved[output].shape);
  return shapes;
}

}  // namespace triga
