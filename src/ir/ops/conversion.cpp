#include "ir/ops/conversion.h"

#include "ir/elements.h"
#include "ir/ops/rules.h"

namespace triga {

void Cast::Infer(Operands in, OutputTypes out) const {
  if (to == DType::kNone || out[0].quantization) InvalidModel("a Cast must give a plain element type");
  SetOutput(out, 0, to, in[0].shape);
}

void Cast::Evaluate(Operands in, Operands out) const { ConvertValues(in[0], out[0]); }

void Quantize::Infer(Operands in, OutputTypes out) const {
  if (!in[0].quantization) RequireFloat(in[0], "the input");
  SetOutput(out, 0, out[0].quantization ? out[0].dtype : DType::kFloat32, in[0].shape);
}

void Quantize::Evaluate(Operands in, Operands out) const { ConvertValues(in[0], out[0]); }

void Reinterpret::Infer(Operands in, OutputTypes out) const {
  if (!IsInteger(in[0].dtype)) InvalidModel("the input must be of an integer type, not {}", in[0]);
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

void Reinterpret::Evaluate(Operands in, Operands out) const { CopyElements(in[0], out[0]); }

}  // namespace triga
