#include "ir/ops/append.h"

#include <algorithm>

#include "ir/ops/rules.h"

namespace triga {

void Append::Infer(Operands in, OutputTypes out) const {
  if (in[kPast].quantization || in[kRows].quantization) InvalidModel("the past and the new rows cannot be quantized");
  RequireType(in[kRows], in[kPast].dtype, "the new rows");
  RequireIndices(in[kStarts], "the starts");
  Shape shape = ShapeOfRank(in[kPast], 4, "the past");
  const Shape rows = ShapeOfRank(in[kRows], 4, "the new rows");
  RequireShape(in[kPast], {rows[0], rows[1], kUnknown, rows[3]}, "the past");
  RequireShape(in[kStarts], {shape[0]}, "the starts");
  const IndexList length(in[kLength], "the length");
  length.RequireSize(1);
  for (const int axis : {0, 1, 3}) shape[axis] = std::max(shape[axis], rows[axis]);
  shape[2] = shape[2] == kUnknown || !length.known() ? kUnknown : std::max(shape[2], length.Length(0));
  SetOutput(out, 0, in[kPast].dtype, shape);
}

void Append::Evaluate(Operands in, Operands out) const {
  const Shape& shape = out[0].shape;
  const auto row_bytes = static_cast<int64_t>(shape[3] * SizeOf(out[0].dtype));
  const int64_t past_bytes = in[kPast].shape[2] * row_bytes;
  const int64_t count = in[kRows].shape[2];
  for (int64_t matrix = 0; matrix < shape[0] * shape[1]; ++matrix) {
    const int64_t start = CheckedStart(in[kStarts], matrix / shape[1], count, shape[2]);
    std::byte* present = out[0].as<std::byte>() + matrix * shape[2] * row_bytes;
    std::copy_n(in[kPast].as<std::byte>() + matrix * past_bytes, past_bytes, present);
    std::fill(present + past_bytes, present + shape[2] * row_bytes, std::byte{});
    std::copy_n(in[kRows].as<std::byte>() + matrix * count * row_bytes, count * row_bytes, present + start * row_bytes);
  }
}

int64_t Append::CheckedStart(const TensorView& starts, int64_t sequence, int64_t count, int64_t length) {
  const int64_t start = IndexAt(starts, sequence);
  if (start < 0 || start > length - count) {
    InvalidArgument(
        "{} new tokens from position {} do not fit in {}; the lengths or the mask must count the past and "
        "the new tokens",
        count, start, length);
  }
  return start;
}

}  // namespace triga
