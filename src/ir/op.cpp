#include "ir/op.h"

#include <array>

#include "base/error.h"
#include "ir/op_definition.h"
#include "ir/ops/all.h"

namespace triga {
namespace {

/// Shares ownership through one deleter type, which spares the library a control block class for each operator.
std::shared_ptr<void> Own(void* attributes, void (*destroy)(void*)) { return {attributes, destroy}; }

template <class T>
constexpr OpDefinition Define() {
  OpDefinition definition{.traits = &T::kTraits};
  definition.copy = [](const void* op) {
    return Own(op ? new T(*static_cast<const T*>(op)) : new T(), [](void* copy) { delete static_cast<T*>(copy); });
  };
  if constexpr (requires(T op, FieldList fields) { op.Fields(fields); }) {
    definition.list_fields = [](void* op, FieldList& fields) { static_cast<T*>(op)->Fields(fields); };
  }
  definition.infer = [](const void* op, Operands in, OutputTypes out) { static_cast<const T*>(op)->Infer(in, out); };
  const auto evaluate = []<class Results>(const void* op, Operands in, Results results) {
    static_cast<const T*>(op)->Evaluate(in, results);
  };
  if constexpr (requires(T op, Operands operands) { op.Evaluate(operands, operands); }) {
    definition.evaluate = evaluate;
  } else {
    definition.evaluate_dynamic = evaluate;
  }
  return definition;
}

template <class... Ops>
constexpr auto DefineAll(OpList<Ops...>) {
  return std::array{Define<Ops>()...};
}

constexpr auto kDefinitions = DefineAll(AllOps{});

}  // namespace

std::span<const OpDefinition> AllDefinitions() { return kDefinitions; }

const OpDefinition& FindDefinition(std::string_view name) {
  for (const OpDefinition& definition : kDefinitions) {
    if (definition.traits->name == name) return definition;
  }
  Unsupported("this release of Triga has no operator \"{}\"", name);
}

Op::Op(const OpDefinition& definition, std::shared_ptr<const void> attributes)
    : definition_(&definition), traits_(definition.traits), attributes_(std::move(attributes)) {}

Op::Op(std::string_view name, const void* attributes)
    : definition_(&FindDefinition(name)), traits_(definition_->traits), attributes_(definition_->copy(attributes)) {}

bool Op::dynamic() const { return definition_->evaluate_dynamic != nullptr; }

}  // namespace triga
