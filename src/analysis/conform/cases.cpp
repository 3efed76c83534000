#include "analysis/conform/cases.h"

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/pool.h"

namespace triga::conform {

std::vector<Case> ProbeCases() {
  CaseList list;
  for (const int64_t batch : {int64_t{1}, kUnknown}) {
    const auto add = [&](std::string_view name, FunctionRef<void(CaseBuilder&, TensorId x)> build) {
      list.Add(fmt::format("{} probe{}", name, batch == kUnknown ? ", any batch" : ""), kReals,
               [&](CaseBuilder& c) { build(c, c.Input({batch, 8, 8, 16})); });
    };
    add("Conv", [](CaseBuilder& c, TensorId x) { c.Add(Conv{Window::Of({3, 3})}, {x, c.Weights({16, 16, 3, 3})}); });
    add("MatMul", [](CaseBuilder& c, TensorId x) { c.Add(MatMul{}, {x, c.Weights({16, 80}, 1)}); });
    add("Add", [](CaseBuilder& c, TensorId x) { c.Add(Binary{}, {x, c.Constant({1, 8, 8, 16})}); });
    add("Relu", [](CaseBuilder& c, TensorId x) { c.Add(Unary{Function::Relu()}, {x}); });
    add("Pool", [](CaseBuilder& c, TensorId x) { c.Add(Pool{.window = Window::Of({2, 2})}, {x}); });
  }
  return std::move(list.cases);
}

std::vector<Case> OperatorCases() {
  CaseList list;
  AddLayerCases(list);
  AddElementwiseCases(list);
  AddMovementCases(list);
  return std::move(list.cases);
}

}  // namespace triga::conform
