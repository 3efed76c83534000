#pragma once

#include <string>
#include <vector>

#include "drivers/rknn/chip.h"
#include "triga/driver.h"

namespace triga::rknn {

/// The options of docs/rockchip.md.
struct Settings {
  std::string library = "librknnrt.so";
  std::string root;            ///< The folder that holds proc, sys and dev.
  const Chip* chip = nullptr;  ///< If the user has named it.
  uint32_t cores = 0;          ///< A bit for each core that may be used, or 0 for all.
  bool join_cores = false;
  bool zero_copy = true;
};

/// Throws kInvalidArgument for an option that is unknown or has a wrong value.
Settings ReadSettings(const triga_driver_identity& identity);

/// The sets of cores that a run may have, as masks. Throws kInvalidArgument if the settings do not suit the chip.
std::vector<uint32_t> CoreMasks(const Settings& settings, const Chip& chip, bool joined);

}  // namespace triga::rknn
