#pragma once

#include <span>

#include "bridges/tflite/draft.h"
#include "foreign/litert/abi.h"

// Reading LiteRT's graph.
namespace triga::bridge {

/// Throws unless the host reports success.
void RequireHostSuccess(litert::Status status);

/// None for null.
Int32s ValuesOf(const litert::IntArray* array);

/// A node's name and operands, without its options.
DraftOperator OutlineOf(litert::Context& context, int32_t node);

/// Appends a node, with its tensors under LiteRT's numbers. If it declines the node, `draft` has not changed.
void AppendNode(litert::Context& context, int32_t node, Draft& draft);

/// The nodes that were handed over together, and those that unpack their weights. LiteRT puts all of the latter into
/// the first group, which would leave the others with weights that are no constants.
Draft DraftOfGroup(litert::Context& context, const litert::DelegateParameters& group);

}  // namespace triga::bridge
