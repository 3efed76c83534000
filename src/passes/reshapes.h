#pragma once

#include "passes/rewriter.h"

namespace triga::passes {

/// The axis whose length a node leaves to be inferred, if it is a Reshape with a -1 in its target.
std::optional<int64_t> InferredAxis(Rewriter& rewriter, const Node& node);

/// A constant target, for a Reshape with `zero_copies`, that turns `from` into `to` in every run.
///
/// A -1 is ambiguous when a copied length turns out to be 0, so beside copies it is put only at `inferred_axis`, where
/// the model had one already.
std::optional<Ints> ConstantTarget(const SymbolicShape& from, const SymbolicShape& to,
                                   std::optional<int64_t> inferred_axis);

}  // namespace triga::passes
