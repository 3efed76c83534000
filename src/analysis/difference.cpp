#include "analysis/difference.h"

#include <algorithm>
#include <cmath>

namespace triga {
namespace {

constexpr Difference kInfinite = {INFINITY, INFINITY};

bool HoldsReals(const TensorView& tensor) { return IsFloat(tensor.dtype) || tensor.quantization; }

Difference IntegerDifference(const Ints& actual, const Ints& expected) {
  Difference difference;
  for (size_t index = 0; index < expected.size(); ++index) {
    if (actual[index] == expected[index]) continue;
    difference.relative += 1 / static_cast<double>(expected.size());
    const double error = static_cast<double>(actual[index]) - static_cast<double>(expected[index]);
    difference.largest = std::max(difference.largest, std::abs(error));
  }
  return difference;
}

Difference RealDifference(const std::vector<float>& actual, const std::vector<float>& expected) {
  double noise = 0;
  double signal = 0;
  double largest = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    const double found = actual[index];
    const double wanted = expected[index];
    if (!std::isfinite(found) || !std::isfinite(wanted)) {
      if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
      return kInfinite;
    }
    noise += (found - wanted) * (found - wanted);
    signal += wanted * wanted;
    largest = std::max(largest, std::abs(found - wanted));
  }
  if (noise == 0) return {};
  return {std::sqrt(noise / (signal > 0 ? signal : static_cast<double>(expected.size()))), largest};
}

}  // namespace

Difference MeasureDifference(const TensorView& actual, const TensorView& expected) {
  if (actual.shape != expected.shape) return kInfinite;
  if (HoldsReals(actual) || HoldsReals(expected)) return RealDifference(ToFloats(actual), ToFloats(expected));
  return IntegerDifference(ToInts(actual), ToInts(expected));
}

Difference MeasureDifferenceUpToGains(const TensorView& actual, const TensorView& expected) {
  if (actual.shape != expected.shape || actual.shape.rank() == 0) return MeasureDifference(actual, expected);
  std::vector<float> found = ToFloats(actual);
  const std::vector<float> wanted = ToFloats(expected);
  const size_t channels = actual.shape.back();
  std::vector<double> products(channels);
  std::vector<double> squares(channels);
  for (size_t index = 0; index < found.size(); ++index) {
    products[index % channels] += double{found[index]} * wanted[index];
    squares[index % channels] += double{found[index]} * found[index];
  }
  for (size_t index = 0; index < found.size(); ++index) {
    const size_t channel = index % channels;
    found[index] *= products[channel] > 0 ? static_cast<float>(products[channel] / squares[channel]) : 0;
  }
  return RealDifference(found, wanted);
}

}  // namespace triga
