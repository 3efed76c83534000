#include "drivers/opencl/lowering/chain.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/rounding.h"

namespace triga::opencl {
namespace {

// Steps whose code is long and whose use is rare get a program of their own, which keeps the usual one quick to build
// and light on registers.
bool IsRare(FunctionKind kind) {
  return (kind >= FunctionKind::kSin && kind <= FunctionKind::kAtanh) || kind == FunctionKind::kSoftplus ||
         kind == FunctionKind::kElu;
}

bool IsRare(BinaryKind kind) {
  return kind == BinaryKind::kPow || kind == BinaryKind::kMod || kind == BinaryKind::kFmod;
}

Strided LayoutOf(const Value& value, const Ints& strides) {
  Strided layout{.dtype = static_cast<int>(value.dtype), .offset = Narrow(value.offset)};
  layout.aligned = IsFloat(value.dtype) && value.offset % 4 == 0 && !strides.empty() && strides[0] == 1;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    layout.strides[axis] = Narrow(strides[axis]);
    if (axis > 0 && strides[axis] % 4 != 0) layout.aligned = false;
  }
  return layout;
}

/// Where the first operand is read across its rows, as in a transpose, makes neighbouring items walk a short stretch of
/// the destination and then along those rows. Both sides then use whole cache lines.
void BlockTranspose(Axes& axes) {
  const Ints& read = axes.strides[0];
  const auto along_rows = std::find(read.begin(), read.end(), 1) - read.begin();
  if (along_rows == 0 || along_rows == read.size() || read[0] == 0 || read.size() == kMostAxes) return;
  const int64_t stretch = std::gcd<int64_t>(axes.lengths[0], 32);
  if (stretch < 4) return;

  const auto rearrange = [&](Ints& values, int64_t inner, int64_t outer) {
    std::swap(values[1], values[along_rows]);
    values[0] = inner;
    values.insert(values.begin() + 2, outer);
  };
  rearrange(axes.lengths, stretch, axes.lengths[0] / stretch);
  for (Ints& strides : axes.strides) rearrange(strides, strides[0], strides[0] * stretch);
}

}  // namespace

Chain::Chain(const Value& first) { AddStep(kStepLoad, first); }

Chain& Chain::Apply(const Function& function) {
  if (function.identity()) return *this;
  steps_.push_back({.kind = kStepFunction,
                    .operation = static_cast<int>(function.kind),
                    .alpha = function.alpha,
                    .beta = function.beta});
  names_.push_back(ToString(function.kind));
  has_rare_step_ |= IsRare(function.kind);
  return *this;
}

Chain& Chain::Apply(BinaryKind kind, const Value& operand, bool reversed) {
  AddStep(kStepBinary, operand, static_cast<int>(kind), reversed);
  names_.push_back(ToString(kind));
  has_rare_step_ |= IsRare(kind);
  divides_ |= kind == BinaryKind::kDiv || kind == BinaryKind::kMod || kind == BinaryKind::kFmod;
  return *this;
}

Chain& Chain::Compare(Relation relation, const Value& operand) {
  AddStep(kStepCompare, operand, static_cast<int>(relation));
  names_.push_back(ToString(relation));
  return *this;
}

Chain& Chain::Select(const Value& condition, const Value& otherwise) {
  AddStep(kStepCondition, condition);
  AddStep(kStepSelect, otherwise);
  names_.emplace_back("Select");
  return *this;
}

void Chain::AddStep(StepKind kind, const Value& operand, int operation, bool reversed) {
  steps_.push_back(
      {.kind = kind, .operation = operation, .operand = static_cast<int>(operands_.size()), .reversed = reversed});
  operands_.push_back(operand);
}

void Chain::AddLaunch(Planner& planner, const Value& destination, bool saturate) const {
  if (destination.shape.elements() == 0) return;
  std::vector<Value> values;
  for (const Value& operand : operands_) values.push_back(operand.BroadcastTo(destination.shape));
  values.push_back(destination);
  Axes axes(values, destination.shape.rank());
  if (axes.lengths.size() > kMostAxes) {
    Fail(ErrorCode::kDevice, "opencl follows at most {} axes, and this needs {}", int{kMostAxes}, axes.lengths.size());
  }
  BlockTranspose(axes);

  const bool integers = !IsFloat(operands_[0].dtype) && !IsFloat(destination.dtype);
  const int64_t inner = axes.lengths.empty() ? 1 : axes.lengths[0];
  ChainArguments arguments{
      .rank = std::max<int>(axes.lengths.size(), 1),
      .lengths = {1},
      .items = Narrow(destination.shape.elements() / inner * CeilDiv(inner, 4)),
      .step_count = static_cast<int>(steps_.size()),
      .saturate = saturate && destination.dtype == DType::kFloat16,
      .fault = integers && divides_ ? planner.AddFault("an integer is divided by zero") : 0,
      .y = LayoutOf(destination, axes.strides.back()),
  };
  std::copy(axes.lengths.begin(), axes.lengths.end(), arguments.lengths);
  std::copy(steps_.begin(), steps_.end(), arguments.steps);
  for (size_t i = 0; i < operands_.size(); ++i) arguments.operands[i] = LayoutOf(values[i], axes.strides[i]);

  // Without the last option, 6 / 3 may be just under 2, and a Floor or a Cast after it would be wrong by a whole unit.
  Launch launch{
      .program = "chain",
      .macros = fmt::format(
          "-DINTEGERS={:d} -DRARE_STEPS={:d}{}", integers, has_rare_step_ && !integers,
          planner.target().device->hardware.exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : ""),
      .arguments = {ByValue(arguments)},
      .grids = {Grid::Of(arguments.items)},
      .label = names_.empty() ? "copy" : "chain " + Join(names_, " "),
  };
  for (size_t i = 0; i < kChainOperands; ++i)
    launch.arguments.emplace_back(operands_[i < operands_.size() ? i : 0].block);
  launch.arguments.emplace_back(destination.block);
  launch.arguments.emplace_back(planner.fault_word());
  planner.Add(std::move(launch));
}

}  // namespace triga::opencl
