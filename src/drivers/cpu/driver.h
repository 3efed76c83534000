#pragma once

#include "device/driver.h"

namespace triga::cpu {

struct Kernels;

/// The `cpu` device, which runs every operator. Its one option, `isa`, names an instruction set to use in place of the
/// best that the processor has.
std::unique_ptr<Driver> OpenDriver(const DriverOptions& options);
/// The same over any table of kernels, which must outlive it.
std::unique_ptr<Driver> DriverOver(const Kernels& kernels);

}  // namespace triga::cpu
