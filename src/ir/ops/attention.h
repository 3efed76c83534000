#pragma once

#include "ir/op.h"

namespace triga {

/// (q [B, H, Sq, D], k [B, G, Sk, D], v [B, G, Sk, Dv], mask?) -> softmax(scale * q k' + mask) v, as [B, H, Sq, Dv].
///
/// G divides H, and head h reads group h / (H / G). The float mask broadcasts to [B, H, Sq, Sk]. A query whose scores
/// are all minus infinity gives zeros.
struct Attention {
  static constexpr OpTraits kTraits{.name = "Attention", .required_inputs = 3, .most_inputs = 4};
  void Fields(auto& field) { field("scale", scale); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  float scale = 1;
};

}  // namespace triga
