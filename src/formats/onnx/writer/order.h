#pragma once

#include <optional>

#include "ir/shape.h"

namespace triga::onnx {

/// How an ONNX value holds an IR tensor: its axis i is the tensor's axis order[i]. Empty is the tensor's own order.
using Order = Ints;

/// `order` in full, and empty where that will do.
Order Spelled(Order order, size_t rank);
Order Abridged(Order order);

/// The axis of the ONNX value that holds the tensor's `axis`, which may count from the end.
int64_t Place(const Order& order, int64_t axis);
Ints Places(const Order& order, Ints axes);

/// The lengths of the ONNX value.
Ints Arranged(const Shape& shape, const Order& order);

/// Whether holding a tensor of that shape in either order puts its elements in the same sequence.
bool SameSequence(const Shape& shape, const Order& a, const Order& b);

/// The permutation that takes one known shape to the other by moving only axes of length 1, if there is one.
std::optional<Ints> AsPermutation(const Shape& from, const Shape& to);

/// The order in which a tensor is held after it is reshaped without moving its elements. Nothing if the axes that are
/// merged are not neighbours in `held`, or if too little is known: one length of each shape may be unknown.
std::optional<Order> AfterReshape(const Shape& from, const Order& held, const Shape& to);

}  // namespace triga::onnx
