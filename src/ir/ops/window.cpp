#include "ir/ops/window.h"

#include <algorithm>

#include "base/checked.h"
#include "base/rounding.h"

namespace triga {
namespace {

/// Keeps the product of any three of a window's values within an int64.
constexpr int64_t kLargestValue = int64_t{1} << 20;

void CheckList(const Ints& values, int rank, int64_t lowest, std::string_view role) {
  if (std::ssize(values) != rank) InvalidModel("the window has {} axes but {} {}", rank, values.size(), role);
  for (const int64_t value : values) {
    if (value < lowest || value > kLargestValue) {
      InvalidModel("the window's {} must be from {} to {}, not {}", role, lowest, kLargestValue, value);
    }
  }
}

}  // namespace

Window Window::Of(const Ints& kernel) {
  const Ints ones(kernel.size(), 1);
  const Ints zeros(kernel.size(), 0);
  return {kernel, ones, ones, zeros, zeros};
}

void Window::Validate() const {
  if (kernel.empty() || kernel.size() > 3) InvalidModel("a window must have 1 to 3 axes, not {}", kernel.size());
  CheckList(kernel, rank(), 1, "kernel lengths");
  CheckList(strides, rank(), 1, "strides");
  CheckList(dilations, rank(), 1, "dilations");
  CheckList(pads_before, rank(), -kLargestValue, "pads before");
  CheckList(pads_after, rank(), -kLargestValue, "pads after");
}

WindowAxis Window::Along(int axis, int64_t input) const {
  WindowAxis along{input, kUnknown, kernel[axis], strides[axis], dilations[axis], pads_before[axis], pads_after[axis]};
  if (input == kUnknown) {
    if (padding != Padding::kExplicit) along.before = along.after = kUnknown;
    return along;
  }
  if (input > kMaxTensorBytes) Fail(ErrorCode::kLimit, "an axis of length {} is past the limit", input);
  const int64_t extent = (along.kernel - 1) * along.dilation + 1;
  if (padding != Padding::kExplicit) {
    along.output = CeilDiv(input, along.stride);
    const int64_t total = std::max<int64_t>(0, (along.output - 1) * along.stride + extent - input);
    along.before = padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    along.after = total - along.before;
    return along;
  }
  const int64_t slack = along.before + input + along.after - extent + (ceil_mode ? along.stride - 1 : 0);
  if (slack < 0 && input > 0) {
    InvalidModel("the window spans {} cells, and spatial axis {} has only {} with its padding", extent, axis,
                 along.before + input + along.after);
  }
  along.output = slack < 0 ? 0 : slack / along.stride + 1;
  if (ceil_mode && along.output > 0 && (along.output - 1) * along.stride >= along.before + input) --along.output;
  return along;
}

}  // namespace triga
