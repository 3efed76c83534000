#include <algorithm>

#include "ir/elements.h"
#include "ir/ops/arithmetic.h"
#include "ir/ops/movement.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

constexpr int64_t kNoSource = -1;

/// One axis of a Pad. Cropping comes first, so the modes repeat only what is kept.
struct PaddedAxis {
  PaddedAxis(int64_t input, int64_t pad_before, int64_t pad_after)
      : before(pad_before),
        output(CheckedAdd(CheckedAdd(input, pad_before), pad_after)),
        first(std::max<int64_t>(0, CheckedMultiply(pad_before, -1))),
        kept(CheckedAdd(input - first, std::min<int64_t>(pad_after, 0))) {}

  /// The index of the input that output `index` copies.
  int64_t Source(int64_t index, PadMode mode) const {
    const int64_t place = index - before - first;
    if (place >= 0 && place < kept) return first + place;
    switch (mode) {
      case PadMode::kEdge:
        return first + std::clamp<int64_t>(place, 0, kept - 1);
      case PadMode::kWrap:
        return first + Modulo(place, kept);
      case PadMode::kReflect:
        return first + (kept == 1 ? 0 : std::min(Modulo(place, 2 * kept - 2), Modulo(-place, 2 * kept - 2)));
      case PadMode::kSymmetric:
        return first + std::min(Modulo(place, 2 * kept), Modulo(-place - 1, 2 * kept));
      default:
        return kNoSource;
    }
  }

  int64_t before;
  int64_t output;
  int64_t first;  ///< The first input that is kept.
  int64_t kept;
};

class Padder {
 public:
  Padder(PadMode mode, Operands in, const TensorView& out)
      : mode_(mode),
        x_(in[0]),
        pads_(in[1]),
        size_(SizeOf(out.dtype)),
        input_strides_(DenseStrides(x_.shape)),
        output_strides_(DenseStrides(out.shape)) {
    for (int axis = 0; axis < x_.shape.rank(); ++axis) {
      if (Along(axis).before != 0 || Along(axis).output != x_.shape[axis]) last_padded_ = axis;
    }
    if (in[2]) {
      CopyBytes(&value_, in[2].data, size_);
    } else if (x_.quantization) {
      const int64_t zero = x_.quantization->zero_points[0];
      Store<int64_t>({&zero, 1}, {x_.dtype, {}, &value_}, 0);
    }
  }

  /// Writes one block of the output, from `axis` inwards.
  void Write(int axis, const std::byte* source, std::byte* destination) const {
    const PaddedAxis along = Along(axis);
    const int64_t input_step = input_strides_[axis] * size_;
    const int64_t output_step = output_strides_[axis] * size_;
    for (int64_t index = 0, count = 1; index < along.output; index += count) {
      const int64_t from = along.Source(index, mode_);
      std::byte* to = destination + index * output_step;
      count = 1;
      if (from == kNoSource) {
        Fill(to, output_step);
      } else if (axis < last_padded_) {
        Write(axis + 1, source + from * input_step, to);
      } else {
        if (index == along.before + along.first) count = along.kept;
        CopyBytes(to, source + from * input_step, count * input_step);
      }
    }
  }

 private:
  PaddedAxis Along(int axis) const {
    return {x_.shape[axis], IndexAt(pads_, axis), IndexAt(pads_, x_.shape.rank() + axis)};
  }

  void Fill(std::byte* destination, int64_t bytes) const {
    if (value_ == 0) {
      std::memset(destination, 0, bytes);
    } else {
      for (int64_t offset = 0; offset < bytes; offset += size_) CopyBytes(destination + offset, &value_, size_);
    }
  }

  PadMode mode_;
  const TensorView& x_;
  const TensorView& pads_;
  int64_t size_;
  Shape input_strides_;
  Shape output_strides_;
  int last_padded_ = 0;
  uint64_t value_ = 0;  ///< Its first bytes are the element that fills.
};

}  // namespace

void Pad::Infer(Operands in, OutputTypes out) const {
  const IndexList pads(in[1], "the pads");
  RequireType(in[2], in[0].dtype, "the value");
  RequireOneElement(in[2], "the value");
  Shape shape = in[0].shape.ranked() || pads.size() == kUnknown ? in[0].shape : UnknownShape(pads.size() / 2);
  const int rank = shape.rank();
  if (shape.ranked()) pads.RequireSize(int64_t{2} * rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == kUnknown || !pads.known(axis) || !pads.known(rank + axis)) {
      shape[axis] = kUnknown;
      continue;
    }
    const PaddedAxis along(shape[axis], pads[axis], pads[rank + axis]);
    if (along.output < 0 || (mode != PadMode::kConstant && along.kept <= 0 && along.output > 0)) {
      InvalidModel("the pads {} and {} leave too little of axis {} of {}", pads[axis], pads[rank + axis], axis,
                   in[0].shape);
    }
    shape[axis] = along.output;
  }
  SetOutput(out, 0, in[0].dtype, shape);
}

void Pad::Evaluate(Operands in, Operands out) const {
  if (in[0].shape.rank() == 0) return CopyElements(in[0], out[0]);
  Padder(mode, in, out[0]).Write(0, in[0].as<std::byte>(), out[0].as<std::byte>());
}

}  // namespace triga
