#pragma once

namespace triga {

/// Keys' cubic filter: the weight of a sample that lies `distance` away, which is not negative. `a` is its slope at 1.
inline double CubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}

}  // namespace triga
