#pragma once

#include <variant>

#include "base/named_enum.h"
#include "ir/attributes.h"

// How src/ir reaches an operator's struct without knowing its type.
namespace triga {

/// A member of a TRIGA_NAMED_ENUM type.
struct EnumMember {
  uint8_t* value;
  std::string_view names;
};

/// One attribute of an operator's struct.
struct Field {
  using Member = std::variant<bool*, int64_t*, float*, std::string*, Ints*, std::vector<float>*, DType*, EnumMember,
                              std::shared_ptr<const Graph>*, std::vector<Attribute>*>;

  std::string name;
  Member member;
};

/// What an operator's Fields is called with.
class FieldList {
 public:
  template <class T>
  void operator()(std::string_view name, T& member) {
    if constexpr (NamedEnum<T>) {
      Add(name, EnumMember{reinterpret_cast<uint8_t*>(&member), EnumeratorList(member)});
    } else {
      Add(name, &member);
    }
  }

  /// The fields of `member`, each under the name "name.field".
  void Nested(std::string_view name, auto& member) {
    const size_t first = fields_.size();
    member.Fields(*this);
    PutPrefix(name, first);
  }

  /// Any attributes at all, each under the name "name.attribute".
  void Prefixed(std::string_view name, std::vector<Attribute>& attributes) { Add(name, &attributes); }

  std::vector<Field> Release() && { return std::move(fields_); }

 private:
  void Add(std::string_view name, Field::Member member);
  void PutPrefix(std::string_view prefix, size_t first);

  std::vector<Field> fields_;
};

struct OpDefinition {
  const OpTraits* traits = nullptr;
  /// A copy of `attributes`, or the defaults for null.
  std::shared_ptr<void> (*copy)(const void* attributes) = nullptr;
  /// Null if the operator has no attributes.
  void (*list_fields)(void* attributes, FieldList& fields) = nullptr;
  void (*infer)(const void* attributes, Operands in, OutputTypes out) = nullptr;
  /// Exactly one of these two is set.
  void (*evaluate)(const void* attributes, Operands in, Operands out) = nullptr;
  void (*evaluate_dynamic)(const void* attributes, Operands in, DynamicContext& context) = nullptr;
};

std::span<const OpDefinition> AllDefinitions();

/// Throws kUnsupported if no operator has that name.
const OpDefinition& FindDefinition(std::string_view name);

/// InferNode, with errors that do not name the node.
void InferOp(const Op& op, Operands inputs, OutputTypes outputs);

}  // namespace triga
