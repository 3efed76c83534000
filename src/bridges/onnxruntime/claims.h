#pragma once

#include "bridges/common/settings.h"
#include "bridges/onnxruntime/graph.h"

namespace triga::bridge {

/// The nodes that Triga will run, in groups that can each be fused into one node.
std::vector<HostNodes> ChooseGroups(const HostGraph& graph, const Settings& settings);

}  // namespace triga::bridge
