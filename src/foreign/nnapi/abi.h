#pragma once

#include <cstddef>
#include <cstdint>

// The types and constants of Android's Neural Networks API. Operations' codes are listed where they are translated.
namespace triga::nnapi {

enum class Result : int {
  kNoError = 0,
  kOutOfMemory = 1,
  kUnexpectedNull = 3,
  kBadData = 4,
  kOperationFailed = 5,
  kBadState = 6,
  kUnmappable = 7,
  kOutputTooSmall = 8,
  kUnavailableDevice = 9,
};

enum class OperandCode : int32_t {
  kFloat32,
  kInt32,
  kUint32,
  kTensorFloat32,
  kTensorInt32,
  kTensorUint8,  ///< This and the other tensors of 8- and 16-bit integers are quantized.
  kBool,
  kTensorInt16,
  kTensorFloat16,
  kTensorBool,
  kFloat16,
  kTensorInt8ByChannel,
  kTensorUint16,
  kTensorSymmetricInt8,
  kTensorInt8,
};

struct OperandType {
  OperandCode code;
  uint32_t rank;          ///< For a tensor, 0 means unknown.
  const uint32_t* shape;  ///< 0 for a length that is unknown.
  float scale;
  int32_t zero_point;
};

struct ChannelQuantization {
  uint32_t axis;
  uint32_t count;
  const float* scales;
};

enum class Padding : int32_t { kSame = 1, kValid = 2 };
enum class Preference : int32_t { kLowPower, kFastSingleAnswer, kSustainedSpeed };
enum class DeviceKind : int32_t { kOther = 1, kCpu, kGpu, kAccelerator };
enum class Duration : int32_t { kOnHardware, kInDriver, kFencedOnHardware, kFencedInDriver };

inline constexpr int64_t kFeatureLevel3 = 29;
inline constexpr int32_t kLastOperation = 105;
inline constexpr size_t kCacheTokenBytes = 32;
/// A longer constant stays in the caller's memory.
inline constexpr size_t kMostCopiedBytes = 128;

}  // namespace triga::nnapi
