#pragma once

#include "base/error.h"
#include "device/driver.h"

namespace triga {

/// Removes an option of `device` that is Triga's and not the driver's, and that takes 0 or 1.
inline bool TakeFlag(DriverOptions& options, std::string_view device, const std::string& key, bool usual) {
  const auto option = options.extract(key);
  if (option && option.mapped() != "0" && option.mapped() != "1") {
    InvalidArgument("the option {}.{} takes 0 or 1, not \"{}\"", device, key, option.mapped());
  }
  return option ? option.mapped() == "1" : usual;
}

}  // namespace triga
