#pragma once

#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>

/// Not inlined, or every tile would hold many copies of the model's loop.
__attribute__((noinline)) inline __m256i ModelOfDpbusd(__m256i sums, __m256i inputs, __m256i weights) {
  return simde_mm256_dpbusd_epi32(sums, inputs, weights);
}

#define TRIGA_MODEL_OF_AVX_VNNI
#define _mm256_dpbusd_avx_epi32 ModelOfDpbusd
