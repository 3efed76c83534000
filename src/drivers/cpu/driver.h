#pragma once

#include "device/driver.h"

namespace triga::cpu {

/// The `cpu` device, which runs every operator. Its one option, `isa`, names an instruction set to use in place of the
/// best that the processor has.
std::unique_ptr<Driver> OpenDriver(const DriverOptions& options);

}  // namespace triga::cpu
