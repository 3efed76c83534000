#pragma once

#include <memory>

#include "base/os/socket.h"
#include "isolation/supervisor.h"

namespace triga::isolation {

/// A socket that a host is about to serve.
struct Route {
  os::Socket socket;
  Supervisor* supervisor = nullptr;  ///< Set if the host is this process's own.
  uint64_t host = 0;
};

/// To this process's own host for the driver, which is started if need be and then lasts as long as the process.
Route RouteToPrivateHost(const std::string& driver, const std::string& library);

/// To the system-wide service's host for the driver, if TRIGA_SOCKET names a service and that offers the driver.
/// Throws kDevice if the service cannot be reached or turns this process away.
std::optional<Route> RouteToSharedHost(const std::string& driver);

}  // namespace triga::isolation
