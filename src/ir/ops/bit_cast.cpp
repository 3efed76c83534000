#include "ir/ops/bit_cast.h"

#include "ir/elements.h"
#include "ir/ops/rules.h"

namespace triga {

void BitCast::Infer(Operands in, OutputTypes out) const {
  if (SizeOf(to) != SizeOf(in[0].dtype) || in[0].quantization || out[0].quantization) {
    InvalidModel("the bits of {} cannot be read as {}", in[0], to);
  }
  SetOutput(out, 0, to, in[0].shape);
}

void BitCast::Evaluate(Operands in, Operands out) const {
  to == DType::kBool ? CastElements(in[0], out[0]) : CopyElements(in[0], out[0]);
}

}  // namespace triga
