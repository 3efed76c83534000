#pragma once

#include "device/driver.h"

namespace triga::isolation {

/// A device whose driver runs in another process.
struct RemoteDevice {
  std::string name;     ///< As users list it: "example", "cpu", "opencl:1".
  std::string library;  ///< The plug-in, or empty for a driver that is built in or that only the service has.
};

/// The `remote` driver. It uses the system-wide service if that offers the driver, and otherwise a private host.
///
/// It keeps the options `deadline_ms` and `compile_deadline_ms` for itself. Describe throws kInvalidArgument if another
/// is refused. When the host dies or hangs, regions throw kDevice and must be prepared again; the driver itself
/// reconnects.
std::unique_ptr<Driver> OpenDriver(RemoteDevice device, DriverOptions options);

/// The drivers of the system-wide service; none if TRIGA_SOCKET is not set. Throws kDevice if it cannot be reached.
std::vector<std::string> SharedDrivers();

}  // namespace triga::isolation
