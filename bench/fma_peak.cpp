// Prints how many float32 operations a second one core does, when it only multiplies and adds in its widest vectors.

#include <algorithm>
#include <cstdio>

#include "base/clock.h"
#include "base/os/processor.h"

namespace {

/// Enough independent sums to keep four multipliers busy, and few enough for AVX2's registers.
#ifdef __x86_64__
constexpr int kChains = 12;
#else
constexpr int kChains = 24;
#endif
constexpr int kSteps = 1 << 20;
constexpr int kTrials = 50;

using Floats4 [[gnu::vector_size(16)]] = float;

template <class Vector>
[[gnu::always_inline]] inline double BestRate() {
  constexpr int kLanes = sizeof(Vector) / sizeof(float);
  // The compiler must not know the numbers, or drop the results.
  volatile float opaque = 1;
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double start = triga::Now();
    const Vector factor = Vector{} + 1e-9f * opaque;
    Vector sums[kChains];
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = Vector{} + opaque;
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 24
      for (Vector& sum : sums) sum += sum * factor;
    }
    Vector total{};
#pragma GCC unroll 24
    for (const Vector& sum : sums) total += sum;
    for (int lane = 0; lane < kLanes; ++lane) opaque = total[lane] / kChains;
    best = std::max(best, 2.0 * kLanes * kChains * kSteps / (triga::Now() - start));
  }
  return best;
}

#ifdef __x86_64__
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

[[gnu::target("avx512f")]] double Avx512Rate() { return BestRate<Floats16>(); }
[[gnu::target("avx2,fma")]] double Avx2Rate() { return BestRate<Floats8>(); }
#endif

double PeakRate() {
#ifdef __x86_64__
  const triga::os::ProcessorFeatures features = triga::os::DetectProcessorFeatures();
  if (features.avx512) return Avx512Rate();
  if (features.avx2) return Avx2Rate();
#endif
  return BestRate<Floats4>();
}

}  // namespace

int main() { std::printf("%.0f\n", PeakRate()); }
