#include "ir/dtype.h"

#include <bit>
#include <cmath>

#include "base/error.h"

namespace triga {
namespace {

constexpr std::string_view kNames[] = {"none",   "float32", "float16", "float64", "int8",   "uint8", "int16",
                                       "uint16", "int32",   "uint32",  "int64",   "uint64", "bool"};

constexpr uint32_t kHalfSign = 0x8000;
constexpr uint32_t kHalfInfinity = 0x7c00;
constexpr uint32_t kHalfNan = 0x7e00;
constexpr int kDroppedBits = 13;                       // A float's fraction has this many more bits than a half's,
constexpr uint32_t kExponentShift = (127 - 15) << 23;  // and its exponent this much more bias.

uint32_t HalfMagnitude(float magnitude) {
  if (std::isnan(magnitude)) return kHalfNan;
  if (magnitude >= 65520.0f) return kHalfInfinity;
  if (magnitude < 0x1p-14f) return static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24f));
  const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - kExponentShift;
  const uint32_t odd = bits >> kDroppedBits & 1;
  return (bits + (1 << (kDroppedBits - 1)) - 1 + odd) >> kDroppedBits;
}

float FloatMagnitude(uint32_t half) {
  if (half >= kHalfInfinity) return half == kHalfInfinity ? INFINITY : NAN;
  if (half < 0x400) return static_cast<float>(half) * 0x1p-24f;
  return std::bit_cast<float>((half << kDroppedBits) + kExponentShift);
}

}  // namespace

Half::Half(float value) : bits((std::signbit(value) ? kHalfSign : 0) | HalfMagnitude(std::fabs(value))) {}

Half::operator float() const { return std::copysign(FloatMagnitude(bits & ~kHalfSign), bits & kHalfSign ? -1.f : 1.f); }

std::string_view ToString(DType dtype) { return kNames[static_cast<size_t>(dtype)]; }

DType ParseDType(std::string_view name) {
  for (size_t index = 1; index < std::size(kNames); ++index) {
    if (kNames[index] == name) return static_cast<DType>(index);
  }
  Unsupported("\"{}\" is not an element type that Triga has", name);
}

}  // namespace triga
