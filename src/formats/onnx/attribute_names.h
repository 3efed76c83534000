#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/sampling.h"
#include "ir/ops/window.h"

// ONNX's spellings of the IR's enums, for the reader and the writer. The first of each list is ONNX's default, and the
// first for a value is the one that is written.
namespace triga::onnx {

template <class T>
using Spelling = std::pair<std::string_view, T>;

inline constexpr Spelling<Padding> kPaddings[] = {{"NOTSET", Padding::kExplicit},
                                                  {"VALID", Padding::kExplicit},
                                                  {"SAME_UPPER", Padding::kSameUpper},
                                                  {"SAME_LOWER", Padding::kSameLower}};

inline constexpr Spelling<PadMode> kPadModes[] = {{"constant", PadMode::kConstant},
                                                  {"edge", PadMode::kEdge},
                                                  {"reflect", PadMode::kReflect},
                                                  {"wrap", PadMode::kWrap}};

inline constexpr Spelling<ScatterUpdate> kScatterUpdates[] = {{"none", ScatterUpdate::kReplace},
                                                              {"add", ScatterUpdate::kAdd},
                                                              {"mul", ScatterUpdate::kMul},
                                                              {"min", ScatterUpdate::kMin},
                                                              {"max", ScatterUpdate::kMax}};

inline constexpr Spelling<Interpolation> kInterpolations[] = {{"nearest", Interpolation::kNearest},
                                                              {"linear", Interpolation::kLinear},
                                                              {"cubic", Interpolation::kCubic},
                                                              {"bilinear", Interpolation::kLinear},
                                                              {"bicubic", Interpolation::kCubic}};

inline constexpr Spelling<Coordinates> kCoordinates[] = {{"half_pixel", Coordinates::kHalfPixel},
                                                         {"half_pixel_symmetric", Coordinates::kHalfPixelSymmetric},
                                                         {"pytorch_half_pixel", Coordinates::kPytorchHalfPixel},
                                                         {"align_corners", Coordinates::kAlignCorners},
                                                         {"asymmetric", Coordinates::kAsymmetric},
                                                         {"tf_half_pixel_for_nn", Coordinates::kTfHalfPixelForNearest},
                                                         {"tf_crop_and_resize", Coordinates::kCropAndResize}};

inline constexpr Spelling<NearestRounding> kNearestRoundings[] = {{"round_prefer_floor", NearestRounding::kPreferFloor},
                                                                  {"round_prefer_ceil", NearestRounding::kPreferCeil},
                                                                  {"floor", NearestRounding::kFloor},
                                                                  {"ceil", NearestRounding::kCeil}};

inline constexpr Spelling<AspectRatio> kAspectRatios[] = {{"stretch", AspectRatio::kStretch},
                                                          {"not_larger", AspectRatio::kNotLarger},
                                                          {"not_smaller", AspectRatio::kNotSmaller}};

inline constexpr Spelling<Outside> kOutsides[] = {
    {"zeros", Outside::kZeros}, {"border", Outside::kBorder}, {"reflection", Outside::kReflection}};

/// Throws kUnsupported if ONNX has no such value.
template <class T, size_t kCount>
std::string NameOf(T value, const Spelling<T> (&spellings)[kCount]) {
  for (const auto& [name, meaning] : spellings) {
    if (meaning == value) return std::string(name);
  }
  Unsupported("ONNX has no mode like {}", value);
}

}  // namespace triga::onnx
