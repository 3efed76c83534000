#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

bool Holds(const Value& value, DType dtype) { return value.tensor && value.tensor.dtype() == dtype; }

Values Converted(Values values, DType from, DType to) {
  for (Value& value : values) {
    if (Holds(value, from)) value = value.tensor.As(to);
  }
  return values;
}

Attribute::Value CustomAttribute(const Call& call, const AttributeMessage& attribute) {
  switch (attribute.kind) {
    case AttributeKind::kInt:
      return attribute.ints[0];
    case AttributeKind::kInts:
      return attribute.ints;
    case AttributeKind::kFloat:
      return attribute.floats[0];
    case AttributeKind::kFloats:
      return attribute.floats;
    case AttributeKind::kString:
    case AttributeKind::kStrings:
      return Join(attribute.strings, "\n");
    case AttributeKind::kTensor: {
      const TensorView view = call.scope().Constant(attribute.tensor).tensor.tensor().view();
      return IsFloat(view.dtype) ? Attribute::Value(ToFloats(view)) : ToInts(view);
    }
    default:
      Unsupported("the attribute \"{}\" is of a kind that a custom operator cannot be given", attribute.name);
  }
}

}  // namespace

Values Operator::Import(const Call& call) const {
  if (precision == Precision::kAsGiven || !Holds(call.value(0), DType::kFloat16)) return importer(call);
  const Values results = importer(call.With(Converted(call.values(), DType::kFloat16, DType::kFloat32)));
  return Converted(results, DType::kFloat32, DType::kFloat16);
}

std::span<const Family> AllFamilies() {
  static const Family kFamilies[] = {
      ElementwiseOperators(), ConvolutionOperators(), MatrixOperators(),    NormalizationOperators(),
      ReductionOperators(),   ShapeOperators(),       IndexingOperators(),  SourceOperators(),
      SamplingOperators(),    RecurrentOperators(),   AttentionOperators(), QuantizedOperators(),
      ControlFlowOperators(), SequenceOperators(),    SignalOperators(),    BitOperators(),
  };
  return kFamilies;
}

const Operator* FindOperator(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Operator*> by_name;
    for (const Family& family : AllFamilies()) {
      for (const Operator& entry : family.operators) by_name[entry.name] = &entry;
    }
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

Expr ImportAs(std::string_view name, const Call& call, const Exprs& inputs) {
  return FindOperator(name)->Import(call.With(ValuesOf(inputs)))[0].tensor;
}

bool IsCustom(const NodeMessage& node, const CustomOpCatalog* catalog) {
  return catalog && catalog->Contains(node.QualifiedType());
}

Values ImportCustom(const Call& call, const CustomOpCatalog& catalog) {
  Custom op{.name = call.node().QualifiedType()};
  for (const auto& [name, attribute] : call.attributes()) {
    op.attributes.push_back({std::string(name), CustomAttribute(call, *attribute)});
  }
  std::vector<TensorId> ids;
  std::vector<TensorView> views;
  for (const Expr input : call.Inputs()) {
    ids.push_back(input.id());
    views.push_back(input ? input.tensor().view() : TensorView());
  }
  op.output_types = catalog.OutputTypesOf(op, views, call.outputs());
  Values results;
  for (const TensorId id : call.builder().Add(op, ids, call.outputs())) results.emplace_back(Expr(call.builder(), id));
  return results;
}

}  // namespace triga::onnx
