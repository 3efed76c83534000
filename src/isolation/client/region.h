#pragma once

#include "isolation/client/connection.h"

namespace triga::isolation {

/// A region that is prepared in the host. It does not survive the loss of `connection`: prepare it again.
std::unique_ptr<PreparedRegion> PrepareRemotely(std::shared_ptr<Connection> connection, const DeviceInfo& device,
                                                const Graph& region, const PrepareOptions& options);

}  // namespace triga::isolation
