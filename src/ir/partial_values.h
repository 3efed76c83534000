#pragma once

#include <optional>

#include "ir/graph.h"

namespace triga {

/// Works out what it can of a node's one short integer result, when only some elements of its operands are known.
///
/// `inputs` have their own types, and `values` has the elements of each as int64, with kUnknownElement for each that
/// is not known. So has the result, which is absent if the operator is not of the kind that exporters apply to shapes.
std::optional<Array> EvaluatePartly(const Node& node, Operands inputs, Operands values, const TensorView& output);

}  // namespace triga
