#include "ir/ops/movement.h"

#include "formats/tflite/lowering.h"
#include "ir/ops/conversion.h"

// Operators that join, pad and rearrange.
namespace triga::tflite {
namespace {

/// The inputs, each under the quantization of the output.
std::vector<Expr> PartsToJoin(const Call& call) {
  std::vector<Expr> parts = call.Inputs();
  if (parts.empty()) InvalidModel("it has no inputs");
  const Tensor& output = call.Output();
  for (Expr& part : parts) {
    const Quantization* own = part.tensor().quantization.get();
    if (own && output.quantization && *own != *output.quantization) {
      part = ApplyQuantized(Quantize{}, {part}, output.dtype, *output.quantization);
    } else {
      part = call.Stored(part);
    }
  }
  return parts;
}

Expr Concatenation(const Call& call) {
  const Expr joined = Concatenate(PartsToJoin(call), call.Get(option::kConcatenationAxis));
  return Activated(joined, call.Activation(option::kConcatenationActivation));
}

Expr Pack(const Call& call) {
  std::vector<Expr> parts = PartsToJoin(call);
  for (Expr& part : parts) part = part.Unsqueezed(call.Get(option::kPackAxis));
  return Concatenate(parts, call.Get(option::kPackAxis));
}

Expr Permute(const Call& call) {
  Ints permutation = call.Constants(1);
  for (int64_t& axis : permutation) axis += axis < 0 ? std::ssize(permutation) : 0;
  return call[0].Transposed(permutation);
}

/// Column 0 or 1 of an input that has a row for each axis: the cells before, or those after.
Expr Margins(const Call& call, size_t input, int64_t column) { return call[input].As(DType::kInt64).At(1, column); }

Expr Padded(const Call& call, PadMode mode) {
  const Expr pads = Concatenate({Margins(call, 1, 0), Margins(call, 1, 1)}, 0);
  return Apply(Pad{mode}, {call[0], pads, call.Has(2) ? call.Stored(call[2]) : Expr()});
}

Expr MirrorPad(const Call& call) {
  return Padded(call, call.Get(option::kMirrorIsSymmetric) ? PadMode::kSymmetric : PadMode::kReflect);
}

int64_t BlockLength(int64_t length) {
  if (length < 1 || length > INT16_MAX) InvalidModel("its block length is {}", length);
  return length;
}

Expr DepthToSpace(const Call& call) {
  const Expr x = call[0];
  const int64_t block = BlockLength(call.Get(option::kDepthToSpaceBlock));
  const Expr channels = x.Length(3) / (block * block);
  const Expr blocks = x.Reshaped({x.Lengths(0, 3), block, block, channels}).Transposed({0, 1, 3, 2, 4, 5});
  return blocks.Reshaped({x.Length(0), x.Lengths(1, 3) * block, channels});
}

Expr SpaceToDepth(const Call& call) {
  const Expr x = call[0];
  const int64_t block = BlockLength(call.Get(option::kSpaceToDepthBlock));
  const Expr blocks = x.Reshaped({x.Length(0), x.Length(1) / block, block, x.Length(2) / block, block, x.Length(3)});
  const IntList lengths{x.Length(0), x.Lengths(1, 3) / block, x.Length(3) * (block * block)};
  return blocks.Transposed({0, 1, 3, 2, 4, 5}).Reshaped(lengths);
}

/// The block of SPACE_TO_BATCH_ND or its reverse. A single spatial axis is treated as two, the second of length 1.
Ints BatchBlock(const Call& call) {
  Ints block = call.Constants(1);
  if (std::ssize(block) != call[0].rank() - 2 || block.empty() || block.size() > 2) {
    Unsupported("a block of {} axes does not fit the input {}", block.size(), call[0].shape());
  }
  return {BlockLength(block[0]), block.size() == 2 ? BlockLength(block[1]) : 1};
}

Expr PadSpace(Expr x, Expr before, Expr after) {
  return Apply(Pad{}, {x, IntList{0, before, 0, 0, after, 0}.In(x.builder())});
}

Expr SpaceToBatch(const Call& call) {
  const Ints block = BatchBlock(call);
  const Expr x = PadSpace(call[0], Margins(call, 2, 0), Margins(call, 2, 1));
  const Expr width = x.rank() == 4 ? x.Length(2) / block[1] : IntList(1).In(call.builder());
  const Expr cells = x.Reshaped({x.Length(0), x.Length(1) / block[0], block[0], width, block[1], x.Length(-1)});
  return cells.Transposed({2, 4, 0, 1, 3, 5}).Reshaped({-1, x.Lengths(1, -1) / call.Vector(1), x.Length(-1)});
}

Expr BatchToSpace(const Call& call) {
  const Ints block = BatchBlock(call);
  const Expr x = call[0];
  const Expr cells = x.Reshaped({block, -1, x.Length(1), x.rank() == 4 ? IntList(x.Length(2)) : 1, x.Length(-1)});
  const Expr whole =
      cells.Transposed({2, 3, 0, 4, 1, 5}).Reshaped({-1, x.Lengths(1, -1) * call.Vector(1), x.Length(-1)});
  return PadSpace(whole, -Margins(call, 2, 0), -Margins(call, 2, 1));
}

constexpr Lowering kMovementLowerings[] = {
    {"CONCATENATION", Concatenation},
    {"PACK", Pack},
    {"TRANSPOSE", Permute, kByParts},
    {"PAD", [](const Call& call) { return Padded(call, PadMode::kConstant); }},
    {"PADV2", [](const Call& call) { return Padded(call, PadMode::kConstant); }},
    {"MIRROR_PAD", MirrorPad},
    {"DEPTH_TO_SPACE", DepthToSpace},
    {"SPACE_TO_DEPTH", SpaceToDepth},
    {"SPACE_TO_BATCH_ND", SpaceToBatch},
    {"BATCH_TO_SPACE_ND", BatchToSpace},
};

}  // namespace

std::span<const Lowering> MovementLowerings() { return kMovementLowerings; }

}  // namespace triga::tflite
