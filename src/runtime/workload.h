#pragma once

#include "ir/graph.h"

// Rough sizes of a graph's work, for where nothing has been measured. An unknown length counts as 1.
namespace triga {

// The way from a board's CPU to its accelerator, roughly.
inline constexpr double kUsualCallSeconds = 100e-6;
inline constexpr double kUsualTransferBytesPerSecond = 4e9;

double GuessBytes(const Tensor& tensor);

/// Multiplications and additions, or for a node that has none to speak of, the elements that it reads and writes.
double GuessOperations(const Graph& graph, const Node& node);

}  // namespace triga
