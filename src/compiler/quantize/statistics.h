#pragma once

#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "compiler/quantize/encoding.h"
#include "ir/graph.h"

// What calibration keeps of a tensor's values, in memory that does not grow with their number.
namespace triga::quantize {

/// What equalization multiplied each channel of a tensor by.
using Gains = std::map<TensorId, std::vector<float>>;

/// The gains of a tensor; the single gain 1 if it has none.
std::span<const float> GainsOf(const Gains& gains, TensorId id);

/// The extremes and moments of each channel.
class ChannelStatistics {
 public:
  explicit ChannelStatistics(int64_t channels) : channels_(channels) {}

  /// `values` are whole cells, with the channels side by side. Returns whether all values so far were finite.
  bool Add(std::span<const float> values);
  /// Makes these the statistics of the values times `gains`.
  void Scale(std::span<const float> gains);

  int64_t channels() const { return std::ssize(channels_); }
  /// How many values each channel has had.
  double cells() const { return cells_; }
  Range range() const;
  float magnitude(int64_t channel) const { return std::max(-channels_[channel].low, channels_[channel].high); }
  double mean(int64_t channel) const { return cells_ == 0 ? 0 : channels_[channel].sum / cells_; }
  double mean_square(int64_t channel) const { return cells_ == 0 ? 0 : channels_[channel].squares / cells_; }

 private:
  struct Channel {
    float low = INFINITY;
    float high = -INFINITY;
    double sum = 0;
    double squares = 0;
  };

  std::vector<Channel> channels_;
  double cells_ = 0;
};

using Statistics = std::map<TensorId, ChannelStatistics>;

/// How values are spread over a range that is known beforehand. Zeros are left out, since every encoding has them.
class Histogram {
 public:
  explicit Histogram(Range range);

  /// Counts each of `values` times its channel's gain.
  void Add(std::span<const float> values, std::span<const float> gains);

  /// The range that leaves out 100 - `percentile` percent of the values at each end.
  Range Percentile(double percentile) const;
  /// The range whose encoding in `bits` gives the least squared error.
  Range LeastError(int bits) const;

 private:
  static constexpr int kBins = 2048;

  double Edge(int bin) const { return range_.low + (double{range_.high} - range_.low) * bin / kBins; }
  double SquaredError(Range range, int bits) const;

  Range range_;
  std::vector<int64_t> counts_;
};

/// Sums of the differences between values and what they should be.
class Deviation {
 public:
  /// `expected` is multiplied by the gain of its channel.
  void Add(std::span<const float> expected, std::span<const float> actual,
           std::span<const float> gains = GainsOf({}, kNone));

  /// The RMS of the differences over that of the expected values. Infinite if sizes differed, or a difference was NaN.
  double relative() const;
  double decibels() const;
  double largest() const { return largest_; }

 private:
  double signal_ = 0;
  double noise_ = 0;
  double largest_ = 0;
};

}  // namespace triga::quantize
