#pragma once

#include <memory>
#include <optional>

#include "bridges/tflite/draft.h"
#include "foreign/nnapi/abi.h"

namespace triga::bridge {

/// NNAPI's form of a shape: 0 for a length that is unknown, and for a tensor no axes if its rank is.
using Lengths = std::vector<uint32_t>;

/// Whether `shape` is one of those that `declared` stands for.
bool Fits(const Lengths& shape, const Lengths& declared);

struct Operand {
  /// Throws for a type that NNAPI does not allow.
  explicit Operand(const nnapi::OperandType& type);

  bool scalar() const;
  /// Nothing unless the shape is fully known.
  std::optional<size_t> Size() const;
  DraftTensor ToDraft(std::string name) const;

  nnapi::OperandCode code;
  Lengths shape;
  std::vector<float> scales;
  int32_t zero_point;
  int32_t quantized_axis = 0;
  bool omitted = false;
  std::optional<Bytes> value;
  std::shared_ptr<const void> owner;  ///< Of the value, unless that is the client's.
};

}  // namespace triga::bridge
