#pragma once

#include <cstdint>
#include <vector>

// The operators' options that Triga reads. Each is a slot of a table, which its tag in the schema's union names.
namespace triga::tflite {

template <class T>
struct Option {
  int table;
  int slot;
  T fallback{};
};

using Flag = Option<uint8_t>;
using Choice = Option<int8_t>;
using Number = Option<int32_t>;
using Real = Option<float>;

/// A vector or a string.
template <class T>
struct ListOption {
  int table;
  int slot;
};

/// Added to the tags of the schema's second union.
inline constexpr int kSecondUnion = 256;

/// Strides, dilations and kernel lengths are listed by axis, outermost first. The padding is in slot 0.
struct WindowOptions {
  int table;
  int activation;
  std::vector<int> strides;
  std::vector<int> dilations;
  std::vector<int> kernel;
};

struct LstmOptions {
  Choice activation;
  Real cell_clip;
  Real projection_clip;
};

namespace option {

inline WindowOptions Conv() { return {.table = 1, .activation = 3, .strides = {2, 1}, .dilations = {5, 4}}; }
inline WindowOptions Depthwise() { return {.table = 2, .activation = 4, .strides = {2, 1}, .dilations = {6, 5}}; }
inline WindowOptions Pool() { return {.table = 5, .activation = 5, .strides = {2, 1}, .kernel = {4, 3}}; }
inline WindowOptions TransposeConv() { return {.table = 49, .activation = 3, .strides = {2, 1}}; }
inline WindowOptions Conv3D() { return {.table = 106, .activation = 4, .strides = {1, 3, 2}, .dilations = {5, 7, 6}}; }

inline constexpr Number kDepthMultiplier{2, 3};
inline constexpr Choice kDenseActivation{8, 0}, kDenseWeightsFormat{8, 1};
inline constexpr Flag kDenseKeepsAxes{8, 2};
inline constexpr Flag kAdjointA{101, 0}, kAdjointB{101, 1};
inline constexpr Flag kBilinearAlignsCorners{15, 2}, kBilinearHalfPixel{15, 3};
inline constexpr Flag kNearestAlignsCorners{74, 0}, kNearestHalfPixel{74, 1};

inline constexpr Choice kAddActivation{11, 0}, kMulActivation{21, 0}, kSubActivation{28, 0}, kDivActivation{29, 0};
inline constexpr Real kLeakyReluSlope{75, 0};
inline constexpr Flag kGeluApproximates{116, 0};
inline constexpr Real kFakeQuantMin{58, 0}, kFakeQuantMax{58, 1};
inline constexpr Number kFakeQuantBits{58, 2};
inline constexpr Flag kFakeQuantNarrow{58, 3};

inline constexpr Real kSoftmaxBeta{9, 0};
inline constexpr Choice kL2NormActivation{12, 0};
inline constexpr Number kLrnRadius{13, 0};
inline constexpr Real kLrnBias{13, 1}, kLrnAlpha{13, 2}, kLrnBeta{13, 3};
inline constexpr Flag kReduceKeepsAxes{27, 0};
inline constexpr Flag kCumsumExclusive{102, 0}, kCumsumReverse{102, 1};

inline constexpr Number kConcatenationAxis{10, 0};
inline constexpr Choice kConcatenationActivation{10, 1};
inline constexpr ListOption<int32_t> kReshapeLengths{17, 0}, kSqueezeAxes{30, 0};
inline constexpr Number kSpaceToDepthBlock{19, 0}, kDepthToSpaceBlock{94, 0};
inline constexpr Number kBeginMask{32, 0}, kEndMask{32, 1}, kEllipsisMask{32, 2}, kNewAxisMask{32, 3},
    kShrinkMask{32, 4};
inline constexpr Flag kEndIsOffset{32, 5};
inline constexpr Number kPackAxis{59, 1}, kUnpackAxis{64, 1}, kOneHotAxis{61, 0};
inline constexpr Flag kMirrorIsSymmetric{77, 0};
inline constexpr Number kGatherAxis{23, 0}, kGatherBatchAxes{23, 1};
inline constexpr Number kSequenceAxis{87, 0}, kSequenceBatchAxis{87, 1};

inline constexpr Number kSvdfRank{6, 0};
inline constexpr Choice kSvdfActivation{6, 1}, kRnnActivation{7, 0}, kSequenceRnnActivation{31, 1};
inline constexpr LstmOptions kLstm{{14, 0}, {14, 1}, {14, 2}};
inline constexpr LstmOptions kSequenceLstm{{71, 0}, {71, 1}, {71, 2}};
inline constexpr LstmOptions kTwoWayLstm{{69, 0}, {69, 1}, {69, 2}};
inline constexpr Flag kLstmIsBasic{14, 3}, kSequenceLstmIsDiagonal{71, 5}, kTwoWayLstmMerges{69, 3};
inline constexpr Flag kSequenceRnnTimeMajor{31, 0}, kSequenceLstmTimeMajor{71, 3}, kTwoWayLstmTimeMajor{69, 4, 1};

inline constexpr Number kThenBranch{92, 0}, kElseBranch{92, 1}, kWhileCondition{93, 0}, kWhileBody{93, 1};
inline constexpr Number kInitializer{103, 0}, kDecomposition{kSecondUnion + 21, 1};
inline constexpr ListOption<char> kVariableContainer{111, 0}, kVariableName{111, 1};

// Only in Circle.
inline constexpr Real kRmsNormEpsilon{250, 0}, kInstanceNormEpsilon{254, 0};
inline constexpr Choice kInstanceNormActivation{254, 1};

}  // namespace option
}  // namespace triga::tflite
