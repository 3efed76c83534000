#pragma once

#include "formats/onnx/messages.h"

namespace triga::onnx {

/// Puts each node after those whose outputs it reads, keeping the file's order where that will do, and fills in
/// `outer_names`. The graphs within must have been through this. Throws kInvalidModel for a cycle or a name that is
/// defined twice.
void OrderNodes(GraphMessage& graph);

}  // namespace triga::onnx
