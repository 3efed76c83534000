#include "ir/with_quantization.h"

#include "ir/ops/conversion.h"

namespace triga {

Expr WithQuantization(Expr stored, Quantization quantization) {
  if (!stored.constant()) return ApplyQuantized(Reinterpret{}, {stored}, stored.dtype(), std::move(quantization));
  Tensor tensor = stored.tensor();
  tensor.quantization = std::make_shared<const Quantization>(std::move(quantization));
  return {stored.builder(), stored.builder().graph().AddTensor(std::move(tensor))};
}

}  // namespace triga
