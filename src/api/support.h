#pragma once

#include <vector>

#include "api/open.h"
#include "ir/survey.h"

namespace triga {

/// Each node of a model in memory, and why neither the readers nor the devices of `options` take it, if they do not.
std::vector<SurveyedNode> JudgeNodes(const Blob& bytes, const OpenOptions& options);

}  // namespace triga
