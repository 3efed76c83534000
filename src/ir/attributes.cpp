#include "ir/attributes.h"

#include "base/error.h"
#include "ir/op_definition.h"

namespace triga {
namespace {

using Body = std::shared_ptr<const Graph>;
using OpenList = std::vector<Attribute>;

/// A private copy of an operator's struct, with its fields laid open.
class Draft {
 public:
  /// Null attributes give the defaults.
  Draft(const OpDefinition& definition, const void* attributes)
      : definition_(definition), attributes_(definition.copy(attributes)) {
    FieldList list;
    if (definition.list_fields) definition.list_fields(attributes_.get(), list);
    fields_ = std::move(list).Release();
  }

  const std::vector<Field>& fields() const { return fields_; }
  Op ToOp() const { return {definition_, attributes_}; }

 private:
  const OpDefinition& definition_;
  std::shared_ptr<void> attributes_;
  std::vector<Field> fields_;
};

/// The member of `field` if it is a T, otherwise null.
template <class T>
T* MemberAs(const Field& field) {
  T* const* member = std::get_if<T*>(&field.member);
  return member ? *member : nullptr;
}

struct Getter {
  Attribute::Value operator()(bool* member) const { return int64_t{*member}; }
  Attribute::Value operator()(DType* member) const { return std::string(ToString(*member)); }
  Attribute::Value operator()(EnumMember member) const {
    return std::string(EnumeratorName(member.names, *member.value));
  }
  Attribute::Value operator()(OpenList*) const { return {}; }
  Attribute::Value operator()(auto* member) const { return *member; }
};

struct Setter {
  template <class T>
  const T& Value() const {
    const T* value = std::get_if<T>(&attribute.value);
    if (value == nullptr) InvalidModel("the attribute \"{}\" has the wrong type", attribute.name);
    return *value;
  }

  void operator()(bool* member) const { *member = Value<int64_t>() != 0; }
  void operator()(DType* member) const { *member = ParseDType(Value<std::string>()); }
  void operator()(EnumMember member) const { *member.value = EnumeratorIndex(member.names, Value<std::string>()); }
  void operator()(OpenList* member) const {
    member->push_back({attribute.name.substr(attribute.name.find('.') + 1), attribute.value});
  }
  template <class T>
  void operator()(T* member) const {
    *member = Value<T>();
  }

  const Attribute& attribute;
};

const Field& FindField(const Draft& draft, std::string_view name) {
  for (const Field& field : draft.fields()) {
    if (MemberAs<OpenList>(field) ? name.starts_with(field.name + ".") : name == field.name) return field;
  }
  Unsupported("this release of Triga has no attribute \"{}\"", name);
}

std::vector<Body*> BodyMembers(const Draft& draft) {
  std::vector<Body*> bodies;
  for (const Field& field : draft.fields()) {
    if (Body* body = MemberAs<Body>(field)) bodies.push_back(body);
  }
  return bodies;
}

}  // namespace

void FieldList::Add(std::string_view name, Field::Member member) { fields_.push_back({std::string(name), member}); }

void FieldList::PutPrefix(std::string_view prefix, size_t first) {
  for (Field& field : std::span(fields_).subspan(first)) field.name = fmt::format("{}.{}", prefix, field.name);
}

std::vector<Attribute> AttributesOf(const Op& op) {
  const Draft actual(op.definition(), op.attributes());
  const Draft defaults(op.definition(), nullptr);
  std::vector<Attribute> attributes;
  for (size_t index = 0; index < actual.fields().size(); ++index) {
    const Field& field = actual.fields()[index];
    if (const OpenList* list = MemberAs<OpenList>(field)) {
      for (const Attribute& each : *list) attributes.push_back({field.name + "." + each.name, each.value});
      continue;
    }
    Attribute::Value value = std::visit(Getter{}, field.member);
    if (value != std::visit(Getter{}, defaults.fields()[index].member)) {
      attributes.push_back({field.name, std::move(value)});
    }
  }
  return attributes;
}

Op MakeOp(std::string_view name, std::span<const Attribute> attributes) {
  const Draft draft(FindDefinition(name), nullptr);
  try {
    for (const Attribute& attribute : attributes)
      std::visit(Setter{attribute}, FindField(draft, attribute.name).member);
  } catch (const Error& error) {
    throw error.At(name);
  }
  return draft.ToOp();
}

std::vector<Body> BodiesOf(const Op& op) {
  if (!op.dynamic()) return {};
  const Draft draft(op.definition(), op.attributes());
  std::vector<Body> bodies;
  for (const Body* body : BodyMembers(draft)) bodies.push_back(*body);
  return bodies;
}

Op WithBodies(const Op& op, std::span<const Body> bodies) {
  const Draft draft(op.definition(), op.attributes());
  const std::vector<Body*> members = BodyMembers(draft);
  if (members.size() != bodies.size()) {
    Fail(ErrorCode::kInternal, "{} holds {} graphs, not {}", op.name(), members.size(), bodies.size());
  }
  for (size_t index = 0; index < members.size(); ++index) *members[index] = bodies[index];
  return draft.ToOp();
}

std::vector<const OpTraits*> AllOperators() {
  std::vector<const OpTraits*> traits;
  for (const OpDefinition& definition : AllDefinitions()) traits.push_back(definition.traits);
  return traits;
}

}  // namespace triga
