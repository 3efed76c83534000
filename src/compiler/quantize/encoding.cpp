#include "compiler/quantize/encoding.h"

#include <algorithm>
#include <cmath>

namespace triga::quantize {

Encoding Encoding::Of(Range range, int bits, float narrowest) {
  const double high = std::max({double{range.high}, double{range.low} + narrowest, 0.0});
  const double low = std::min(range.low, 0.0f);
  const auto steps = static_cast<double>(Encoding{bits}.highest_code());
  return {bits, static_cast<float>((high - low) / steps), std::llround(low * steps / (high - low))};
}

}  // namespace triga::quantize
