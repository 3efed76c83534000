#include "bridges/litert/options.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "bridges/common/boundary.h"

namespace triga::bridge {
namespace {

namespace option = tflite::option;
using tflite::Choice;
using tflite::Flag;
using tflite::Number;
using tflite::WindowOptions;

/// An int that Triga does not need.
struct Skipped {};

/// An enum that counts from 1 in the struct, and from 0 in the file.
struct FromOne {
  Choice option;
};

using Member = std::variant<Flag, Choice, Number, tflite::Real, tflite::ListOption<int32_t>, FromOne, Skipped>;
using Members = std::vector<Member>;

/// A struct lists the innermost axis first.
Members ByAxis(const WindowOptions& window, const std::vector<int>& slots) {
  Members members;
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) members.emplace_back(Number{window.table, *slot});
  return members;
}

Members WindowMembers(const WindowOptions& window, const Members& before_activation = {}) {
  const Members activation{Choice{window.table, window.activation}};
  const Members dilations = ByAxis(window, window.dilations);
  const bool volume = window.strides.size() == 3;
  Members members{FromOne{{window.table, 0}}};
  for (const Members& more : {ByAxis(window, window.strides), ByAxis(window, window.kernel), before_activation,
                              volume ? dilations : activation, volume ? activation : dilations}) {
    members.insert(members.end(), more.begin(), more.end());
  }
  return members;
}

/// The first members of each operator's struct, as far as the last that Triga reads.
const std::map<std::string_view, Members>& Layouts() {
  static const std::map<std::string_view, Members> layouts = {
      {"CONV_2D", WindowMembers(option::Conv())},
      {"DEPTHWISE_CONV_2D", WindowMembers(option::Depthwise(), {option::kDepthMultiplier})},
      {"TRANSPOSE_CONV", WindowMembers(option::TransposeConv())},
      {"CONV_3D", WindowMembers(option::Conv3D())},
      {"CONV_3D_TRANSPOSE", WindowMembers(option::Conv3D())},
      {"AVERAGE_POOL_2D", WindowMembers(option::Pool())},
      {"MAX_POOL_2D", WindowMembers(option::Pool())},
      {"L2_POOL_2D", WindowMembers(option::Pool())},
      {"RESIZE_BILINEAR", {option::kBilinearAlignsCorners, option::kBilinearHalfPixel}},
      {"RESIZE_NEAREST_NEIGHBOR", {option::kNearestAlignsCorners, option::kNearestHalfPixel}},

      {"FULLY_CONNECTED", {option::kDenseActivation, option::kDenseWeightsFormat, option::kDenseKeepsAxes}},
      {"BATCH_MATMUL", {option::kAdjointA, option::kAdjointB}},
      {"SOFTMAX", {option::kSoftmaxBeta}},
      {"L2_NORMALIZATION", {option::kL2NormActivation}},
      {"LOCAL_RESPONSE_NORMALIZATION", {option::kLrnRadius, option::kLrnBias, option::kLrnAlpha, option::kLrnBeta}},

      {"ADD", {option::kAddActivation}},
      {"SUB", {option::kSubActivation}},
      {"MUL", {option::kMulActivation}},
      {"DIV", {option::kDivActivation}},
      {"LEAKY_RELU", {option::kLeakyReluSlope}},
      {"GELU", {option::kGeluApproximates}},
      {"FAKE_QUANT", {option::kFakeQuantMin, option::kFakeQuantMax, option::kFakeQuantBits, option::kFakeQuantNarrow}},

      {"MEAN", {option::kReduceKeepsAxes}},
      {"SUM", {option::kReduceKeepsAxes}},
      {"REDUCE_MAX", {option::kReduceKeepsAxes}},
      {"REDUCE_MIN", {option::kReduceKeepsAxes}},
      {"REDUCE_PROD", {option::kReduceKeepsAxes}},
      {"REDUCE_ANY", {option::kReduceKeepsAxes}},
      {"REDUCE_ALL", {option::kReduceKeepsAxes}},
      {"CUMSUM", {option::kCumsumExclusive, option::kCumsumReverse}},

      {"CONCATENATION", {option::kConcatenationAxis, option::kConcatenationActivation}},
      {"RESHAPE", {option::kReshapeLengths}},
      {"SQUEEZE", {option::kSqueezeAxes}},
      {"SPACE_TO_DEPTH", {option::kSpaceToDepthBlock}},
      {"DEPTH_TO_SPACE", {option::kDepthToSpaceBlock}},
      {"STRIDED_SLICE",
       {option::kBeginMask, option::kEndMask, option::kEllipsisMask, option::kNewAxisMask, option::kShrinkMask,
        option::kEndIsOffset}},
      {"PACK", {Skipped{}, option::kPackAxis}},
      {"UNPACK", {Skipped{}, option::kUnpackAxis}},
      {"ONE_HOT", {option::kOneHotAxis}},
      {"MIRROR_PAD", {FromOne{{option::kMirrorIsSymmetric.table, option::kMirrorIsSymmetric.slot}}}},
      {"GATHER", {option::kGatherAxis, option::kGatherBatchAxes}},
      {"REVERSE_SEQUENCE", {option::kSequenceAxis, option::kSequenceBatchAxis}},

      // These only repeat what the outputs say.
      {"ARG_MAX", {}},
      {"ARG_MIN", {}},
      {"CAST", {}},
      {"SHAPE", {}},
      {"SPARSE_TO_DENSE", {}},
      {"SPLIT", {}},
      {"SPLIT_V", {}},
      {"UNIQUE", {}},
  };
  return layouts;
}

/// Copies a struct's members in turn. Each is a bool or has four bytes.
class MemberCopier {
 public:
  MemberCopier(const void* parsed, DraftOperator& op) : start_(static_cast<const std::byte*>(parsed)), op_(op) {}

  void operator()(const Choice& choice) { op_.Set(choice, static_cast<int8_t>(Next<int32_t>())); }
  void operator()(const FromOne& choice) { op_.Set(choice.option, static_cast<int8_t>(Next<int32_t>() - 1)); }
  void operator()(Skipped) { Next<int32_t>(); }

  template <class T>
  void operator()(const tflite::Option<T>& plain) {
    op_.Set(plain, Next<T>());
  }

  void operator()(const tflite::ListOption<int32_t>& list) {
    const auto values = Next<std::array<int32_t, 8>>();
    op_.Set(list, {values.begin(), values.begin() + std::clamp<int32_t>(Next<int32_t>(), 0, values.size())});
  }

 private:
  template <class T>
  T Next() {
    offset_ = (offset_ + alignof(T) - 1) / alignof(T) * alignof(T);
    T value;
    std::memcpy(&value, start_ + offset_, sizeof(T));
    offset_ += sizeof(T);
    return value;
  }

  const std::byte* start_;
  size_t offset_ = 0;
  DraftOperator& op_;
};

}  // namespace

void CopyBuiltinOptions(const void* parsed, DraftOperator& op) {
  if (parsed == nullptr) return;
  const auto layout = Layouts().find(op.name);
  if (layout == Layouts().end()) Decline("the delegate does not take this operator");
  MemberCopier copier(parsed, op);
  for (const Member& member : layout->second) std::visit(copier, member);
}

}  // namespace triga::bridge
