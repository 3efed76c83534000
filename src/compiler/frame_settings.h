#pragma once

#include <optional>

#include "compiler/preprocessing.h"
#include "ir/ops/frame.h"

namespace triga {

struct FrameSettings {
  /// Throws kInvalidArgument, naming the setting.
  explicit FrameSettings(const Preprocessing& settings);

  ReadFrame read;  ///< All but what the model's input decides.
  Ints size;       ///< The frame's width and height; empty for any.
  bool strided = false;
  std::optional<bool> channels_first;
};

}  // namespace triga
