#include "formats/tflite/lowering.h"

#include <algorithm>

#include "formats/tflite/custom_options.h"
#include "formats/tflite/sources.h"
#include "ir/ops/conversion.h"

namespace triga::tflite {
namespace {

std::vector<Expr> LowerToCustom(const Call& call) {
  Custom custom{.name = call.op().name, .attributes = ReadCustomOptions(call.op().custom_options)};
  for (size_t index = 0; index < call.outputs(); ++index) {
    custom.output_types.push_back(static_cast<int64_t>(call.Output(index).dtype));
  }
  std::vector<TensorId> inputs;
  for (size_t index = 0; index < call.op().inputs.size(); ++index) inputs.push_back(call.Optional(index).id());
  std::vector<Expr> results;
  for (const TensorId id : call.builder().Add(custom, inputs, call.outputs())) results.emplace_back(call.builder(), id);
  return results;
}

/// The schema spells its own operators in capitals, so a custom one that does is none of those that Triga knows.
bool IsBuiltinName(std::string_view name) {
  return std::none_of(name.begin(), name.end(), [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

}  // namespace

int32_t Call::TensorOf(size_t input) const {
  if (!Has(input)) InvalidModel("its input {} is missing", input);
  return op_.inputs[input];
}

int32_t Call::OutputTensor(size_t output) const {
  if (output >= outputs()) InvalidModel("its output {} is missing", output);
  return op_.outputs[output];
}

std::vector<Expr> Call::Inputs(size_t first) const {
  std::vector<Expr> inputs;
  for (size_t index = first; index < op_.inputs.size(); ++index) inputs.push_back((*this)[index]);
  return inputs;
}

Expr Call::Vector(size_t input) const {
  const Expr values = (*this)[input].As(DType::kInt64);
  return values.shape().rank() == 1 ? values : values.Reshaped(-1);
}

Ints Call::Constants(size_t input) const {
  const Expr values = (*this)[input];
  if (!values.constant()) Unsupported("its input {} must be a constant", input);
  return ToInts(values.tensor().view());
}

int64_t Call::Constant(size_t input) const {
  const Ints values = Constants(input);
  if (values.size() != 1) InvalidModel("its input {} has {} values, and should have one", input, values.size());
  return values[0];
}

Function Call::Activation(const Choice& option) const {
  constexpr Function kFunctions[] = {
      {}, Function::Relu(), Function::Clamp(-1, 1), Function::Clamp(0, 6), {FunctionKind::kTanh}};
  const int code = Get(option);
  if (code < 0 || code >= std::ssize(kFunctions)) Unsupported("the fused activation {} is not supported", code);
  return kFunctions[code];
}

std::vector<Expr> Lowering::operator()(const Call& call) const {
  return function.index() == 0 ? std::vector{std::get<0>(function)(call)} : std::get<1>(function)(call);
}

const Lowering* FindLowering(const Operator& op, const CustomOpCatalog* custom_ops) {
  static constexpr Lowering kApplications{"", LowerToCustom};
  if (op.custom && custom_ops && custom_ops->Contains(op.name)) return &kApplications;
  if (op.custom && IsBuiltinName(op.name)) return nullptr;
  for (const auto family : {WindowLowerings, ElementwiseLowerings, LayerLowerings, ShapeLowerings, MovementLowerings,
                            SliceLowerings, ReductionLowerings, IndexingLowerings, RecurrentLowerings,
                            ControlFlowLowerings, DetectionLowerings, FourierLowerings}) {
    for (const Lowering& lowering : family()) {
      if (lowering.name == op.name) return &lowering;
    }
  }
  return nullptr;
}

Expr Activated(Expr x, const Function& activation) { return activation.identity() ? x : x.Map(activation); }

Expr StoredIntegers(Expr x) {
  if (!x.tensor().quantization) return x;
  if (!x.constant()) return Apply(Reinterpret{}, {x});
  return AddConstant(x.builder(), {.dtype = x.dtype(), .shape = x.shape(), .data = x.tensor().data});
}

Expr RealValues(Expr x) { return x.tensor().quantization ? x.As(DType::kFloat32) : x; }

}  // namespace triga::tflite
