#pragma once

#include "device/driver.h"

namespace triga::reference {

/// The `reference` device: each node by itself, through its operator's plain loop. It has no options.
std::unique_ptr<Driver> OpenDriver(const DriverOptions& options);

}  // namespace triga::reference
