#pragma once

#include <string>

#include "ir/op.h"

namespace triga {

/// (x...) -> the float32 results of a program that a vendor's own tools made. The package holds that program, and no
/// other device can stand in for it.
struct Precompiled {
  static constexpr OpTraits kTraits{
      .name = "Precompiled", .most_inputs = kAnyNumber, .most_outputs = kAnyNumber, .reads = Reads::kStorage};
  void Fields(auto& field) {
    field("device", device);
    field("shapes", shapes);
  }
  /// Gives the lengths on which all the sets that fit the inputs agree.
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  std::string device;
  /// One or more sets, each with the shape of every input and then of every output: a rank, and that many lengths.
  Ints shapes;
};

}  // namespace triga
