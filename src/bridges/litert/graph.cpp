#include "bridges/litert/graph.h"

#include <algorithm>
#include <set>

#include "bridges/common/boundary.h"
#include "bridges/litert/options.h"
#include "foreign/tflite/builtins.h"

namespace triga::bridge {
namespace {

ElementType ElementTypeOf(const litert::Tensor& tensor) {
  using litert::Type;
  constexpr std::pair<Type, ElementType> kTypes[] = {
      {Type::kFloat32, ElementType::kFloat32}, {Type::kFloat16, ElementType::kFloat16},
      {Type::kFloat64, ElementType::kFloat64}, {Type::kInt8, ElementType::kInt8},
      {Type::kUint8, ElementType::kUint8},     {Type::kInt16, ElementType::kInt16},
      {Type::kUint16, ElementType::kUint16},   {Type::kInt32, ElementType::kInt32},
      {Type::kUint32, ElementType::kUint32},   {Type::kInt64, ElementType::kInt64},
      {Type::kUint64, ElementType::kUint64},   {Type::kBool, ElementType::kBool}};
  for (const auto& [theirs, ours] : kTypes) {
    if (tensor.type == theirs) return ours;
  }
  if (tensor.type == Type::kInt4 && tensor.allocation == litert::Allocation::kConstant) return ElementType::kInt4;
  Decline("the delegate does not take tensors of LiteRT's type " + std::to_string(static_cast<int>(tensor.type)));
}

Sparsity SparsityOf(const litert::Sparsity& sparsity) {
  Sparsity copy{ValuesOf(sparsity.order), ValuesOf(sparsity.blocked_axes)};
  for (const litert::SparseLevel& level : std::span(sparsity.levels, sparsity.level_count)) {
    copy.levels.push_back({level.compressed != 0, level.dense_length, ValuesOf(level.starts), ValuesOf(level.indices)});
  }
  return copy;
}

DraftTensor DraftOf(const litert::Tensor& tensor) {
  if (tensor.is_variable) Decline("it keeps state in a variable of LiteRT's");
  DraftTensor draft{tensor.name ? tensor.name : "", ElementTypeOf(tensor), ValuesOf(tensor.shape)};
  if (tensor.allocation == litert::Allocation::kConstant) {
    draft.data = Bytes(static_cast<const std::byte*>(tensor.data), tensor.bytes);
  }
  if (tensor.sparsity) draft.sparsity = SparsityOf(*tensor.sparsity);
  if (tensor.quantization_kind == litert::QuantizationKind::kNone) return draft;
  if (tensor.quantization_kind != litert::QuantizationKind::kAffine) {
    Decline("only quantization by tensor or by channel is supported");
  }
  const std::span<const float> scales = tensor.quantization->scales->values();
  const Int32s zero_points = ValuesOf(tensor.quantization->zero_points);
  draft.scales.assign(scales.begin(), scales.end());
  draft.zero_points.assign(zero_points.begin(), zero_points.end());
  draft.quantized_axis = tensor.quantization->axis;
  return draft;
}

struct HostNode {
  HostNode(litert::Context& context, int32_t index) {
    RequireHostSuccess(context.get_node(&context, index, &node, &kernel));
  }

  const litert::Node* node = nullptr;
  const litert::Registration* kernel = nullptr;
};

/// For each weight that a node before `end` unpacks from a constant, that node.
std::map<int32_t, int32_t> FindUnpackers(litert::Context& context, int32_t end) {
  std::map<int32_t, int32_t> unpackers;
  for (int32_t node = 0; node < end; ++node) {
    const DraftOperator op = OutlineOf(context, node);
    if ((op.name != "DEQUANTIZE" && op.name != "DENSIFY") || op.inputs.size() != 1 || op.inputs[0] < 0) continue;
    const litert::Tensor& packed = context.tensors[op.inputs[0]];
    if (packed.allocation != litert::Allocation::kConstant && !unpackers.contains(op.inputs[0])) continue;
    try {
      DraftOf(packed);
      unpackers[op.outputs.at(0)] = node;
    } catch (const Error&) {
      // LiteRT unpacks this one, and passes it as an input.
    }
  }
  return unpackers;
}

}  // namespace

void RequireHostSuccess(litert::Status status) {
  if (status != litert::Status::kOk) throw Error(TRIGA_INTERNAL_ERROR, "LiteRT refused a call of the delegate's");
}

Int32s ValuesOf(const litert::IntArray* array) {
  return array ? Int32s(array->values().begin(), array->values().end()) : Int32s();
}

DraftOperator OutlineOf(litert::Context& context, int32_t node) {
  const HostNode host(context, node);
  DraftOperator op{tflite::BuiltinName(host.kernel->builtin_code), ValuesOf(host.node->inputs),
                   ValuesOf(host.node->outputs)};
  if (host.kernel->builtin_code == tflite::kCustomCode) {
    op.name = host.kernel->custom_name ? host.kernel->custom_name : "";
    op.custom_options = Bytes(static_cast<const std::byte*>(host.node->custom_options), host.node->custom_options_size);
  }
  return op;
}

void AppendNode(litert::Context& context, int32_t node, Draft& draft) {
  DraftOperator op = OutlineOf(context, node);
  if (std::count(op.outputs.begin(), op.outputs.end(), -1) > 0) Decline("it leaves out an output");
  std::map<int32_t, DraftTensor> tensors;
  for (const Int32s* operands : {&op.inputs, &op.outputs}) {
    for (const int32_t tensor : *operands) {
      if (tensor != -1) tensors.emplace(tensor, DraftOf(context.tensors[tensor]));
    }
  }
  if (!op.custom_options) CopyBuiltinOptions(HostNode(context, node).node->builtin_options, op);
  draft.tensors.merge(tensors);
  draft.operators.push_back(std::move(op));
}

Draft DraftOfGroup(litert::Context& context, const litert::DelegateParameters& group) {
  const Int32s nodes = ValuesOf(group.nodes);
  const std::map<int32_t, int32_t> unpackers = FindUnpackers(context, *std::max_element(nodes.begin(), nodes.end()));
  std::set<int32_t> borrowed;
  for (const int32_t input : group.inputs->values()) {
    for (auto found = unpackers.find(input); found != unpackers.end() && borrowed.insert(found->second).second;) {
      found = unpackers.find(OutlineOf(context, found->second).inputs[0]);
    }
  }
  Draft draft;
  for (const int32_t node : borrowed) AppendNode(context, node, draft);
  for (const int32_t node : nodes) AppendNode(context, node, draft);
  draft.FindPorts();
  draft.outputs = ValuesOf(group.outputs);
  return draft;
}

}  // namespace triga::bridge
