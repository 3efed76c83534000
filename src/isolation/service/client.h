#pragma once

#include "isolation/service/host_state.h"

namespace triga::isolation {

/// Serves one connection until it closes or breaks the protocol, and then frees all that it held.
void ServeClient(HostState& host, os::Socket socket) noexcept;

}  // namespace triga::isolation
