// Operations that take tensors of any layout. Most differ from TFLite's only in having parameters among their inputs.
#include <numeric>

#include "bridges/common/boundary.h"
#include "bridges/nnapi/call.h"

namespace triga::bridge {
namespace {

using tflite::Choice;
namespace option = tflite::option;

/// The operator over the next `count` inputs.
DraftOperator OverNext(Call& call, size_t count) {
  DraftOperator op{call.name()};
  while (op.inputs.size() < count) op.inputs.push_back(call.NextTensor());
  return op;
}

template <size_t kCount>
void Direct(Call& call) {
  call.Finish(OverNext(call, kCount));
}

template <size_t kCount, const Choice& kActivation>
void Activated(Call& call) {
  DraftOperator op = OverNext(call, kCount);
  call.Finish(op.Set(kActivation, call.NextActivation()));
}

/// NNAPI has no tensors of rank 0: one that loses all its axes has the shape [1].
void FinishWithAnAxis(Call& call, DraftOperator op) {
  if (call[call.output()].shape.size() == 1) op = {"RESHAPE", {call.Add(op, call.output()), call.Ints({-1})}};
  call.Finish(std::move(op));
}

/// Finishes an operator that works along its input's last axis, for the axis that the next input may name.
void FinishAlongAxis(Call& call, DraftOperator op, Id given) {
  const int32_t axis = call.SkipOmitted() ? -1 : call.NextInt();
  const auto rank = static_cast<int32_t>(call[given].shape.size());
  if (axis == -1 || axis == rank - 1) return call.Finish(std::move(op));
  if (axis < -rank || axis >= rank) Decline("its input is not known to have an axis " + std::to_string(axis));
  Int32s order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[(axis + rank) % rank], order.back());
  const Id swap = call.Ints(order);
  op.inputs[0] = call.Add({"TRANSPOSE", {op.inputs[0], swap}}, given);
  call.Finish({"TRANSPOSE", {call.Add(op, call.output()), swap}});
}

void Softmax(Call& call) {
  DraftOperator op = OverNext(call, 1);
  op.Set(option::kSoftmaxBeta, call.NextReal());
  FinishAlongAxis(call, op, op.inputs[0]);
}

void LogSoftmax(Call& call) {
  const Id x = call.NextTensor();
  const Id scaled = call.Add({"MUL", {x, call.ScalarLike(x, call.NextReal())}}, x);
  FinishAlongAxis(call, {call.name(), {scaled}}, x);
}

void L2Normalization(Call& call) {
  const DraftOperator op = OverNext(call, 1);
  FinishAlongAxis(call, op, op.inputs[0]);
}

void LocalResponseNormalization(Call& call) {
  DraftOperator op = OverNext(call, 1);
  op.Set(option::kLrnRadius, call.NextInt());
  for (const tflite::Real& real : {option::kLrnBias, option::kLrnAlpha, option::kLrnBeta})
    op.Set(real, call.NextReal());
  FinishAlongAxis(call, op, op.inputs[0]);
}

/// Integers round down, and have no activation.
void Divide(Call& call) {
  if (!call.NextIs(nnapi::OperandCode::kTensorInt32)) return Activated<2, option::kDivActivation>(call);
  call.Finish({"FLOOR_DIV", {call.NextTensor(), call.NextTensor()}});
  if (call.NextActivation() != 0) Decline("a division of integers takes no activation");
}

/// A value that does not fit in a uint8 saturates.
void Cast(Call& call) {
  Id x = call.NextTensor();
  if (call[call.output()].type == ElementType::kUint8 && call[x].type != ElementType::kUint8) {
    x = call.Add({"MAXIMUM", {x, call.ScalarLike(x, 0)}}, x);
    x = call.Add({"MINIMUM", {x, call.ScalarLike(x, UINT8_MAX)}}, x);
  }
  call.Finish({call.name(), {x}});
}

void Elu(Call& call) {
  const Id unit = call.Add(OverNext(call, 1), call.output());
  call.Finish({"PRELU", {unit, call.ScalarLike(unit, call.NextReal())}});
}

void BatchMatMul(Call& call) {
  DraftOperator op = OverNext(call, 2);
  op.Set(option::kAdjointA, call.NextBool());
  call.Finish(op.Set(option::kAdjointB, call.NextBool()));
}

void Reduce(Call& call) {
  DraftOperator op = OverNext(call, 2);
  const bool keep_axes = call.NextIs(nnapi::OperandCode::kInt32) ? call.NextInt() > 0 : call.NextBool();
  FinishWithAnAxis(call, op.Set(option::kReduceKeepsAxes, keep_axes));
}

void IndexOfExtreme(Call& call) { FinishWithAnAxis(call, OverNext(call, 2)); }

void Concatenation(Call& call) {
  DraftOperator op = OverNext(call, std::max<size_t>(call.remaining(), 2) - 1);
  call.Finish(op.Set(option::kConcatenationAxis, call.NextInt()));
}

void Pack(Call& call) {
  const int32_t axis = call.NextInt();
  call.Finish(OverNext(call, call.remaining()).Set(option::kPackAxis, axis));
}

void Squeeze(Call& call) {
  DraftOperator op = OverNext(call, 1);
  FinishWithAnAxis(call, op.Set(option::kSqueezeAxes, call.SkipOmitted() ? Int32s() : call.NextInts()));
}

void Transpose(Call& call) {
  call.Finish({call.name(), {call.NextTensor(), call.SkipOmitted() ? call.Ints({1, 0}) : call.NextTensor()}});
}

void StridedSlice(Call& call) {
  DraftOperator op = OverNext(call, 4);
  for (const tflite::Number& mask : {option::kBeginMask, option::kEndMask, option::kShrinkMask}) {
    op.Set(mask, call.NextInt());
  }
  FinishWithAnAxis(call, op);
}

void Split(Call& call) {
  const Id x = call.NextTensor();
  call.Finish({call.name(), {call.NextTensor(), x}});
  if (call.NextInt() != std::ssize(call.operation().outputs)) Decline("it must have one output for each part");
}

void PadWithValue(Call& call) {
  DraftOperator op = OverNext(call, 2);
  const float value = call.NextIs(nnapi::OperandCode::kInt32) ? static_cast<float>(call.NextInt()) : call.NextReal();
  op.inputs.push_back(call.ScalarLike(op.inputs[0], value));
  call.Finish(op);
}

void MirrorPad(Call& call) {
  DraftOperator op = OverNext(call, 2);
  call.Finish(op.Set(option::kMirrorIsSymmetric, call.NextInt() != 0));
}

void Gather(Call& call) {
  DraftOperator op = OverNext(call, 1);
  op.Set(option::kGatherAxis, call.NextInt());
  op.inputs.push_back(call.NextTensor());
  call.Finish(op);
}

constexpr Translator kTensorTranslators[] = {
    {0, "ADD", Activated<2, option::kAddActivation>},
    {36, "SUB", Activated<2, option::kSubActivation>},
    {18, "MUL", Activated<2, option::kMulActivation>},
    {30, "DIV", Divide},
    {65, "MAXIMUM", Direct<2>},
    {66, "MINIMUM", Direct<2>},
    {70, "POW", Direct<2>},
    {38, "ABS", Direct<1>},
    {49, "EXP", Direct<1>},
    {8, "FLOOR", Direct<1>},
    {60, "LOG", Direct<1>},
    {67, "NEG", Direct<1>},
    {83, "RSQRT", Direct<1>},
    {85, "SIN", Direct<1>},
    {88, "SQRT", Direct<1>},

    {19, "RELU", Direct<1>},
    {20, "RELU_N1_TO_1", Direct<1>},
    {21, "RELU6", Direct<1>},
    {14, "LOGISTIC", Direct<1>},
    {28, "TANH", Direct<1>},
    {99, "HARD_SWISH", Direct<1>},
    {71, "PRELU", Direct<2>},
    {98, "ELU", Elu},

    {9, "FULLY_CONNECTED", Activated<3, option::kDenseActivation>},
    {102, "BATCH_MATMUL", BatchMatMul},
    {25, "SOFTMAX", Softmax},
    {64, "LOG_SOFTMAX", LogSoftmax},
    {11, "L2_NORMALIZATION", L2Normalization},
    {13, "LOCAL_RESPONSE_NORMALIZATION", LocalResponseNormalization},

    {48, "EQUAL", Direct<2>},
    {68, "NOT_EQUAL", Direct<2>},
    {53, "GREATER", Direct<2>},
    {54, "GREATER_EQUAL", Direct<2>},
    {58, "LESS", Direct<2>},
    {59, "LESS_EQUAL", Direct<2>},
    {61, "LOGICAL_AND", Direct<2>},
    {62, "LOGICAL_NOT", Direct<1>},
    {63, "LOGICAL_OR", Direct<2>},
    {84, "SELECT_V2", Direct<3>},

    {6, "DEQUANTIZE", Direct<1>},
    {72, "QUANTIZE", Direct<1>},
    {45, "CAST", Cast},

    {31, "MEAN", Reduce},
    {75, "REDUCE_ALL", Reduce},
    {76, "REDUCE_ANY", Reduce},
    {77, "REDUCE_MAX", Reduce},
    {78, "REDUCE_MIN", Reduce},
    {79, "REDUCE_PROD", Reduce},
    {80, "SUM", Reduce},
    {39, "ARG_MAX", IndexOfExtreme},
    {40, "ARG_MIN", IndexOfExtreme},
    {90, "TOPK_V2", Direct<2>},

    {22, "RESHAPE", Direct<2>},
    {50, "EXPAND_DIMS", Direct<2>},
    {34, "SQUEEZE", Squeeze},
    {37, "TRANSPOSE", Transpose},
    {2, "CONCATENATION", Concatenation},
    {103, "PACK", Pack},
    {87, "SPLIT", Split},
    {86, "SLICE", Direct<3>},
    {35, "STRIDED_SLICE", StridedSlice},
    {32, "PAD", Direct<2>},
    {69, "PADV2", PadWithValue},
    {104, "MIRROR_PAD", MirrorPad},
    {89, "TILE", Direct<2>},
    {51, "GATHER", Gather},
    {7, "EMBEDDING_LOOKUP", Direct<2>},
};

}  // namespace

std::span<const Translator> TensorTranslators() { return kTensorTranslators; }

}  // namespace triga::bridge
