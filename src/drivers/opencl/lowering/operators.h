#pragma once

#include "drivers/opencl/lowering/planner.h"

namespace triga::opencl {

/// Why no kernel computes `node` as the reference does, or nothing. A node that is `resolved` with the shapes needs
/// none.
std::string Refusal(const Graph& graph, const Node& node, bool resolved);

/// Adds the launches of a node that was not refused and whose output is not empty, and writes that output.
void Lower(Planner& planner, const Node& node);

// What Lower chooses among.
void LowerElementwise(Planner& planner, const Node& node);
void LowerCast(Planner& planner, const Node& node);

void LowerReshaping(Planner& planner, const Node& node);
void LowerStridedRead(Planner& planner, const Node& node);
void LowerTile(Planner& planner, const Node& node);
void LowerConcat(Planner& planner, const Node& node);
void LowerPad(Planner& planner, const Node& node);
void LowerGather(Planner& planner, const Node& node);
void LowerGatherElements(Planner& planner, const Node& node);
void LowerRange(Planner& planner, const Node& node);

void LowerConv(Planner& planner, const Node& node);
void LowerConvTranspose(Planner& planner, const Node& node);
void LowerPool(Planner& planner, const Node& node);
void LowerMatMul(Planner& planner, const Node& node);
void LowerIntegerMatMul(Planner& planner, const Node& node);
void LowerAttention(Planner& planner, const Node& node);

void LowerSoftmax(Planner& planner, const Node& node);
void LowerNormalize(Planner& planner, const Node& node);
void LowerReduce(Planner& planner, const Node& node);
void LowerArgExtreme(Planner& planner, const Node& node);
void LowerResize(Planner& planner, const Node& node);

}  // namespace triga::opencl
