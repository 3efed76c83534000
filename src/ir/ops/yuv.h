#pragma once

#include "ir/ops/frame.h"

namespace triga {

/// What a YuvMatrix stands for, from ITU-R BT.601 and BT.709.
struct YuvStandard {
  explicit YuvStandard(YuvMatrix matrix) {
    const bool high_definition = matrix == YuvMatrix::kBt709 || matrix == YuvMatrix::kBt709Full;
    const bool full = matrix == YuvMatrix::kBt601Full || matrix == YuvMatrix::kBt709Full;
    red = high_definition ? 0.2126f : 0.299f;
    blue = high_definition ? 0.0722f : 0.114f;
    green = 1 - red - blue;
    black = full ? 0 : 16;
    luma_gain = full ? 1 : 255.0f / 219;
    const float chroma_gain = full ? 2 : 2 * 255.0f / 224;
    v_to_red = (1 - red) * chroma_gain;
    u_to_blue = (1 - blue) * chroma_gain;
  }

  float red;        ///< Its share in luma.
  float green;      ///< Likewise.
  float blue;       ///< Likewise.
  float black;      ///< As stored.
  float luma_gain;  ///< The levels in one stored step.
  float v_to_red;   ///< How far one stored step of V takes red from luma.
  float u_to_blue;  ///< Likewise.
};

}  // namespace triga
