#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/op.h"

namespace triga {

/// An attribute in the form that packages, the wire and vendors' drivers see. A bool is an integer, and an enum or a
/// DType is its name.
struct Attribute {
  using Value = std::variant<int64_t, float, std::string, Ints, std::vector<float>, std::shared_ptr<const Graph>>;

  bool operator==(const Attribute&) const = default;

  std::string name;
  Value value;
};

/// The attributes of `op` that differ from their defaults. Leaving the rest out lets a later release add an attribute
/// without changing what older packages mean or what older drivers are shown.
std::vector<Attribute> AttributesOf(const Op& op);

/// The reverse of AttributesOf. Throws kUnsupported for an unknown operator, attribute or enum value, and
/// kInvalidModel for an attribute of the wrong type.
Op MakeOp(std::string_view name, std::span<const Attribute> attributes);

/// The graphs that `op` holds, in the order of its fields.
std::vector<std::shared_ptr<const Graph>> BodiesOf(const Op& op);

/// `op` with those graphs replaced.
Op WithBodies(const Op& op, std::span<const std::shared_ptr<const Graph>> bodies);

/// The traits of every operator.
std::vector<const OpTraits*> AllOperators();

}  // namespace triga
