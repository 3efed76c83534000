#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace triga::quantize {

struct Range {
  float low = 0;
  float high = 0;
};

/// The narrowest range that SNPE encodes.
inline constexpr float kSnpeNarrowestRange = 0.01f;

/// Evenly spaced reals, in SNPE's terms: the code q, from 0 to 2^bits - 1, stands for (q + offset) * scale.
struct Encoding {
  /// SNPE's rule: widens `range` to `narrowest` and to hold 0, then shifts it so that 0 is exact.
  static Encoding Of(Range range, int bits, float narrowest = kSnpeNarrowestRange);
  /// With as many codes below 0 as there are from 0 up.
  static Encoding Symmetric(float scale, int bits) { return {bits, scale, -(int64_t{1} << (bits - 1))}; }

  bool symmetric() const { return offset == Symmetric(scale, bits).offset; }
  int64_t highest_code() const { return (int64_t{1} << bits) - 1; }
  float min() const { return static_cast<float>(offset) * scale; }
  float max() const { return static_cast<float>(offset + highest_code()) * scale; }

  int bits = 8;
  float scale = 1;
  int64_t offset = 0;
};

/// By the tensor's name: one encoding, or one for each channel, or none for a tensor that stays float.
using Encodings = std::map<std::string, std::vector<Encoding>>;

}  // namespace triga::quantize
