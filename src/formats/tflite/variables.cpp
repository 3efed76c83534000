#include "formats/tflite/variables.h"

#include "base/error.h"
#include "formats/tflite/sources.h"

namespace triga::tflite {

void Variables::Initialize(const std::string& name, Tensor constant) { first_.try_emplace(name, std::move(constant)); }

Expr Variables::Read(const std::string& name) {
  if (const auto found = current_.find(name); found != current_.end()) return found->second;
  const auto first = first_.find(name);
  if (first == first_.end()) InvalidModel("the variable \"{}\" is read before anything assigns it", name);
  carried_.push_back(name);
  return current_[name] = AddInput(builder_, first->second);
}

std::vector<Tensor> Variables::Finish() {
  std::vector<Tensor> states;
  for (const std::string& name : carried_) {
    const Tensor& first = states.emplace_back(first_.at(name));
    const Expr last = current_.at(name);
    if (last.dtype() != first.dtype || (last.shape().known() && last.shape() != first.shape)) {
      Unsupported("the variable \"{}\" starts as {} and becomes {}; a state must keep its type and shape", name,
                  first.type(), last.tensor().type());
    }
    builder_.graph().outputs.push_back(last.id());
  }
  return states;
}

}  // namespace triga::tflite
