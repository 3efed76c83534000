#include "compiler/quantize/statistics.h"

#include <algorithm>
#include <numeric>

namespace triga::quantize {
namespace {

/// How many ends are tried for each side of a range.
constexpr int kCandidates = 64;

/// Clipping errs in one direction, and on the values that a network attends to most, so it counts for this many times
/// the same rounding error.
constexpr double kClippingWeight = 8;

}  // namespace

std::span<const float> GainsOf(const Gains& gains, TensorId id) {
  static constexpr float kUnchanged[] = {1};
  const auto found = gains.find(id);
  return found == gains.end() ? std::span<const float>(kUnchanged) : found->second;
}

bool ChannelStatistics::Add(std::span<const float> values) {
  for (const float* value = values.data(); value != values.data() + values.size(); ++cells_) {
    for (Channel& channel : channels_) {
      const float x = *value++;
      channel.low = std::min(channel.low, x);
      channel.high = std::max(channel.high, x);
      channel.sum += x;
      channel.squares += double{x} * x;
    }
  }
  return std::all_of(channels_.begin(), channels_.end(),
                     [](const Channel& each) { return std::isfinite(each.squares); });
}

void ChannelStatistics::Scale(std::span<const float> gains) {
  for (size_t index = 0; index < channels_.size(); ++index) {
    const float gain = gains[index % gains.size()];
    Channel& channel = channels_[index];
    channel = {channel.low * gain, channel.high * gain, channel.sum * gain, channel.squares * gain * gain};
  }
}

Range ChannelStatistics::range() const {
  if (cells_ == 0) return {};
  Range range{INFINITY, -INFINITY};
  for (const Channel& channel : channels_)
    range = {std::min(range.low, channel.low), std::max(range.high, channel.high)};
  return range;
}

Histogram::Histogram(Range range) : range_{std::min(range.low, 0.0f), std::max(range.high, 0.0f)}, counts_(kBins) {}

void Histogram::Add(std::span<const float> values, std::span<const float> gains) {
  if (range_.low == range_.high) return;
  const double bins_per_unit = kBins / (double{range_.high} - range_.low);
  for (const float* value = values.data(); value != values.data() + values.size();) {
    for (const float gain : gains) {
      const float x = *value++ * gain;
      const double place = (double{x} - range_.low) * bins_per_unit;
      counts_[static_cast<int>(std::min(kBins - 1.0, std::max(0.0, place)))] += x != 0;
    }
  }
}

Range Histogram::Percentile(double percentile) const {
  const double tail = std::accumulate(counts_.begin(), counts_.end(), 0.0) * (100 - percentile) / 100;
  int first = 0;
  int end = kBins;
  for (double dropped = 0; first + 1 < end && (dropped += static_cast<double>(counts_[first])) <= tail;) ++first;
  for (double dropped = 0; first + 1 < end && (dropped += static_cast<double>(counts_[end - 1])) <= tail;) --end;
  return {static_cast<float>(Edge(first)), static_cast<float>(Edge(end))};
}

double Histogram::SquaredError(Range range, int bits) const {
  const double step = (double{range.high} - range.low) / static_cast<double>(Encoding{bits}.highest_code());
  double total = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    const double value = (Edge(bin) + Edge(bin + 1)) / 2;
    const double clipped = std::max({0.0, range.low - value, value - range.high});
    total += static_cast<double>(counts_[bin]) * (step * step / 12 + kClippingWeight * clipped * clipped);
  }
  return total;
}

Range Histogram::LeastError(int bits) const {
  Range best = range_;
  double least = SquaredError(best, bits);
  for (float Range::* end : {&Range::high, &Range::low}) {
    for (int candidate = kCandidates - 1; candidate > 0 && range_.*end != 0; --candidate) {
      Range range = best;
      range.*end = range_.*end / kCandidates * static_cast<float>(candidate);
      const double error = SquaredError(range, bits);
      if (error >= least) break;
      least = error;
      best = range;
    }
  }
  return best;
}

void Deviation::Add(std::span<const float> expected, std::span<const float> actual, std::span<const float> gains) {
  if (expected.size() != actual.size()) {
    noise_ = largest_ = INFINITY;
    return;
  }
  for (size_t index = 0; index < expected.size();) {
    for (const float gain : gains) {
      const double wanted = expected[index] * gain;
      const double difference = std::fabs(actual[index++] - wanted);
      if (!std::isfinite(wanted)) continue;
      signal_ += wanted * wanted;
      noise_ += difference * difference;
      largest_ = std::max(largest_, difference);
    }
  }
}

double Deviation::relative() const {
  if (std::isnan(noise_)) return INFINITY;
  return noise_ == 0 ? 0 : std::sqrt(noise_ / signal_);
}

double Deviation::decibels() const { return -20 * std::log10(relative()); }

}  // namespace triga::quantize
