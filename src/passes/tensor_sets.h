#pragma once

#include <vector>

#include "ir/graph.h"

namespace triga::passes {

/// Disjoint sets of tensors. Each is alone in its set until it is joined to another.
class TensorSets {
 public:
  /// The tensor that stands for the set of `id`.
  TensorId Find(TensorId id) {
    while (std::ssize(parents_) <= id) parents_.push_back(static_cast<TensorId>(parents_.size()));
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  /// The tensor that stood for the set of `a` then stands for both.
  void Join(TensorId a, TensorId b) {
    const TensorId root = Find(a);
    const TensorId other = Find(b);
    parents_[other] = root;
  }

 private:
  std::vector<TensorId> parents_;
};

}  // namespace triga::passes
