#pragma once

#include "base/log.h"
#include "device/driver.h"

namespace triga::isolation {

/// Opens a device of one of Triga's own drivers, in this process.
using OpenBuiltIn = std::shared_ptr<const Driver> (*)(const std::string& name, const DriverOptions& options);

/// The whole life of a host, which a Supervisor has started. It confines itself, serves the clients that it is handed,
/// and ends the process when the supervisor's has ended. Warnings that are meant for no client go to `log`.
[[noreturn]] void RunHost(OpenBuiltIn open_built_in, const LogSink& log);

}  // namespace triga::isolation
