#include "formats/onnx/writer/order.h"

#include <algorithm>
#include <numeric>

namespace triga::onnx {
namespace {

/// The product of the known lengths up to and with `axis`; negative if the unknown one is among them.
double ElementsThrough(const Shape& shape, int64_t axis) {
  bool unknown = false;
  double elements = 1;
  for (int64_t before = 0; before <= axis; ++before) {
    unknown |= shape[before] == kUnknown;
    elements *= static_cast<double>(shape[before] == kUnknown ? 1 : shape[before]);
  }
  return unknown ? -elements : elements;
}

/// The axes that are longer than 1, in groups that each end where an axis of `other` ends too.
std::vector<Ints> Groups(const Shape& shape, const Shape& other) {
  std::vector<Ints> groups(1);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    groups.back().push_back(axis);
    bool ends = false;
    for (int end = 0; end < other.rank(); ++end) ends |= ElementsThrough(shape, axis) == ElementsThrough(other, end);
    if (ends) groups.emplace_back();
  }
  return groups;
}

}  // namespace

Order Spelled(Order order, size_t rank) {
  if (!order.empty()) return order;
  order.resize(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order Abridged(Order order) { return std::is_sorted(order.begin(), order.end()) ? Order() : std::move(order); }

int64_t Place(const Order& order, int64_t axis) {
  if (order.empty()) return axis;
  return std::find(order.begin(), order.end(), axis < 0 ? axis + std::ssize(order) : axis) - order.begin();
}

Ints Places(const Order& order, Ints axes) {
  for (int64_t& axis : axes) axis = Place(order, axis);
  return axes;
}

bool SameSequence(const Shape& shape, const Order& a, const Order& b) {
  const auto long_axes = [&](const Order& order) {
    Order axes = Spelled(order, shape.rank());
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
    return axes;
  };
  return shape.ranked() && long_axes(a) == long_axes(b);
}

Ints Arranged(const Shape& shape, const Order& order) {
  Ints lengths;
  for (const int64_t axis : Spelled(order, shape.rank())) lengths.push_back(shape[axis]);
  return lengths;
}

std::optional<Ints> AsPermutation(const Shape& from, const Shape& to) {
  if (!from.known() || !to.known() || from.rank() != to.rank()) return std::nullopt;
  Ints permutation;
  int64_t next[2] = {};  // The next axis to try, for a longer axis and for one of length 1.
  for (const int64_t length : to) {
    int64_t& axis = next[length == 1];
    while (axis < from.rank() && (from[axis] == 1) != (length == 1)) ++axis;
    if (axis == from.rank() || from[axis] != length) return std::nullopt;
    permutation.push_back(axis++);
  }
  return permutation;
}

std::optional<Order> AfterReshape(const Shape& from, const Order& held, const Shape& to) {
  for (const Shape& shape : {from, to}) {
    const bool is_empty = std::count(shape.begin(), shape.end(), 0) > 0;
    if (!shape.ranked() || is_empty || std::count(shape.begin(), shape.end(), kUnknown) > 1) return std::nullopt;
  }
  if (ElementsThrough(from, from.rank() - 1) != ElementsThrough(to, to.rank() - 1)) return std::nullopt;
  const std::vector<Ints> merged = Groups(from, to);
  const std::vector<Ints> split = Groups(to, from);
  Order sequence = Spelled(held, from.rank());
  std::erase_if(sequence, [&](int64_t axis) { return from[axis] == 1; });
  Order order;
  for (auto next = sequence.begin(); next != sequence.end();) {
    const auto group = std::find_if(merged.begin(), merged.end(), [&](const Ints& axes) {
      return !axes.empty() && std::search(next, sequence.end(), axes.begin(), axes.end()) == next;
    });
    if (group == merged.end()) return std::nullopt;
    const Ints& axes = split[group - merged.begin()];
    order.insert(order.end(), axes.begin(), axes.end());
    next += std::ssize(*group);
  }
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to[axis] == 1) order.insert(order.begin() + axis, axis);
  }
  return order;
}

}  // namespace triga::onnx
