#pragma once

#include "analysis/conform/case.h"

namespace triga::conform {

/// A few simple cases, the likeliest to be supported first. The checks that are not about one operator use them.
std::vector<Case> ProbeCases();

/// Every operator that can be part of a region, in the types and with the attributes that models have.
std::vector<Case> OperatorCases();

// Its parts.
void AddLayerCases(CaseList& list);
void AddElementwiseCases(CaseList& list);
void AddMovementCases(CaseList& list);

}  // namespace triga::conform
