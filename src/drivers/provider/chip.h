#pragma once

#include "drivers/provider/settings.h"

namespace triga::provider {

/// What a device runs on, or compiles for.
struct Chip {
  std::string name;  ///< Empty if neither the settings nor the board name one.
  bool emulated = false;
};

/// `target` if it is not null; else the option `chip`, the board's own, or the one that is emulated by default.
/// Throws kDevice for a chip that is too old for the vendor's plug-in.
Chip ChooseChip(const Settings& settings, const char* target);

}  // namespace triga::provider
