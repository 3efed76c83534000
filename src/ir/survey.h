#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "ir/graph.h"

namespace triga {

struct SurveyedNode {
  Origin origin;
  std::string refusal;  ///< Why Triga cannot run it; empty if it can.
};

/// What a reader makes of a model when it passes over the nodes that it cannot read.
struct Survey {
  Graph graph;  ///< What those nodes write is among its inputs, and what they read among its outputs.
  std::vector<SurveyedNode> nodes;  ///< One for each of the user's nodes outside control flow's bodies.
};

/// The message of the Error that `attempt` throws, or an empty string.
inline std::string RefusalOf(FunctionRef<void()> attempt) {
  try {
    attempt();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace triga
