#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace triga {

/// The value below which `share` of `values` lie. There must be some.
inline double Percentile(std::vector<double> values, double share) {
  const auto rank = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), rank, values.end());
  return *rank;
}

/// Of two middle values, the larger.
inline double Median(std::vector<double> values) { return Percentile(std::move(values), 0.5); }

}  // namespace triga
