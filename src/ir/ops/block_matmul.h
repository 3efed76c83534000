#pragma once

#include "ir/op.h"

namespace triga {

/// (a [..., K], codes [N, blocks, bytes], scales [N, blocks], zero_points?, bias [N]?) -> a w' + bias, as
/// [..., N], where w[n, k] = (code - zero point) * scale, with those of the block in which k lies.
///
/// The codes are unsigned, of `bits` bits, and packed into uint8 with the first in the lowest bits. The last block may
/// reach past K. Zero points are [N, blocks], except that each row of uint8 ones is packed as a block of codes is; if
/// omitted they are 2^(bits - 1). The scales are float32 or float16; `a`, the bias and the result are float32.
struct BlockMatMul {
  static constexpr OpTraits kTraits{
      .name = "BlockMatMul", .required_inputs = 3, .most_inputs = 5, .reads = Reads::kStorage};
  enum Input : uint8_t { kA, kCodes, kScales, kZeroPoints, kBias };
  /// The largest magnitude of a rounded element of `a`, in steps.
  static constexpr float kInputSteps = 127;

  void Fields(auto& field) {
    field("bits", bits);
    field("round_input", round_input);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  /// The weights in one block of `codes`, whose shape must be known.
  int64_t BlockLength(const Shape& codes) const { return codes[2] * 8 / bits; }
  int middle_code() const { return 1 << (bits - 1); }
  /// Code `index` of those that start at `bytes`.
  int CodeAt(const uint8_t* bytes, int64_t index) const {
    return bytes[index * bits >> 3] >> (index * bits & 7) & ((1 << bits) - 1);
  }
  /// One for each block of `codes`, from an operand that may be omitted.
  std::vector<float> ZeroPoints(const TensorView& operand, const Shape& codes) const;

  int64_t bits = 4;  ///< 2, 4 or 8.
  /// Whether each block of `a` is first rounded to whole steps of its largest magnitude / kInputSteps, ties to even.
  bool round_input = false;
};

}  // namespace triga
