#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "ir/attributes.h"
#include "ir/ops/reshaping.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// Exporters give each node its own copies of its axes and scalars. Constants up to this size are compared by value.
constexpr size_t kLargestComparedBytes = 128;
// Bounds the time spent on nodes that differ only in their attributes.
constexpr size_t kMostCandidates = 16;

bool IsComparedByValue(const Rewriter& rewriter, TensorId id) {
  return rewriter.IsConstant(id) && rewriter[id].data.size() <= kLargestComparedBytes;
}

uint64_t HashOf(const Rewriter& rewriter, const Node& node) {
  uint64_t hash = Hash(node.op.name());
  for (const TensorId& id : node.inputs) {
    hash = Hash(IsComparedByValue(rewriter, id) ? rewriter[id].data.bytes() : std::as_bytes(std::span(&id, 1)), hash);
  }
  return hash;
}

bool ComputeTheSame(const Rewriter& rewriter, const Node& a, const Node& b) {
  const auto same_storage = [&](TensorId x, TensorId y) { return SameStorage(rewriter[x], rewriter[y]); };
  const auto same_value = [&](TensorId x, TensorId y) {
    return x == y || (IsComparedByValue(rewriter, x) && IsComparedByValue(rewriter, y) && same_storage(x, y) &&
                      rewriter[x].shape == rewriter[y].shape &&
                      std::ranges::equal(rewriter[x].data.bytes(), rewriter[y].data.bytes()));
  };
  return a.op.name() == b.op.name() && std::ranges::equal(a.inputs, b.inputs, same_value) &&
         std::ranges::equal(a.outputs, b.outputs, same_storage) && AttributesOf(a.op) == AttributesOf(b.op);
}

}  // namespace

Rule MergeCommonSubexpressions() {
  return [seen = std::unordered_map<uint64_t, std::vector<TensorId>>()](Rewriter& rewriter, const Node& node) mutable {
    if (node.op.dynamic()) return false;  // A custom operator may have state.
    std::vector<TensorId>& candidates = seen[HashOf(rewriter, node)];
    for (const TensorId candidate : candidates) {
      const Node* earlier = rewriter.Producer(candidate);
      if (earlier && ComputeTheSame(rewriter, *earlier, node)) return rewriter.Forward(earlier->outputs);
    }
    if (candidates.size() < kMostCandidates) candidates.push_back(node.outputs[0]);
    return false;
  };
}

Rule MergeEqualShapes() {
  return [candidates = std::vector<TensorId>()](Rewriter& rewriter, const Node& node) mutable {
    if (!node.op.Is<ShapeOf>()) return false;
    for (const TensorId candidate : candidates) {
      const Node* earlier = rewriter.Producer(candidate);
      if (earlier && rewriter.lengths().Same(earlier->inputs[0], node.inputs[0])) return rewriter.Forward(candidate);
    }
    if (candidates.size() < kMostCandidates) candidates.push_back(node.outputs[0]);
    return false;
  };
}

}  // namespace triga::passes
