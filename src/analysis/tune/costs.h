#pragma once

#include "runtime/planning/problem.h"
#include "runtime/request.h"

// From a graph and the profiles of its runs to the planner's numbers.
namespace triga {

/// The graph's tasks and tensors, with every time impossible. Its shapes must be known.
planning::Problem OutlineProblem(const Graph& graph, size_t devices);

/// Shares each kernel's time among those of `nodes` that it computed, by their size. `call_seconds` is taken off the
/// time of a driver that reports only whole regions.
std::vector<double> NodeSeconds(const Graph& graph, std::span<const NodeId> nodes,
                                std::span<const ProfileEntry> profile, const std::string& device, double call_seconds);

/// What handing work to a device costs, from the times of a tiny ReLU and a large one; usual figures if it has no ReLU.
/// `drivers` are the device and then the CPU.
planning::Access MeasureAccess(const Drivers& drivers, const SessionOptions& options);

}  // namespace triga
