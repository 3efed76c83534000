#include "ir/ops/custom.h"

#include "ir/ops/rules.h"

namespace triga {

void Custom::Infer(Operands, OutputTypes out) const {
  if (output_types.size() != out.size()) {
    InvalidModel("it has {} outputs, but types for {}", out.size(), output_types.size());
  }
  for (size_t index = 0; index < out.size(); ++index) {
    const int64_t type = output_types[index];
    if (type < 1 || type > static_cast<int64_t>(DType::kBool)) InvalidModel("{} is not an element type", type);
    SetOutput(out, index, static_cast<DType>(type), Shape::Unranked());
  }
}

void Custom::Evaluate(Operands, DynamicContext&) const {
  Unsupported("the custom operator \"{}\" runs only in a session that it is registered with", name);
}

}  // namespace triga
