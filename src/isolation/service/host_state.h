#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "base/os/socket.h"
#include "isolation/host_settings.h"
#include "isolation/service/host.h"
#include "isolation/service/quota.h"
#include "isolation/service/scheduler.h"
#include "isolation/service/watchdog.h"

namespace triga::isolation {

/// What one process holds in a host, over all of its connections.
struct Account {
  Account(const Quotas& quotas, std::shared_ptr<Quota> user_connections)
      : connections(std::move(user_connections)),
        memory("memory_mb", quotas.memory_bytes, 1 << 20),
        objects("objects", quotas.objects),
        threads("threads", quotas.threads) {}

  std::shared_ptr<Quota> connections;  ///< Shared by all processes of the user.
  Quota memory;
  Quota objects;
  Quota threads;
  Scheduler::Usage usage = {};
};

/// All that the clients of one host have in common.
class HostState {
 public:
  HostState(HostSettings host_settings, OpenBuiltIn open_built_in)
      : settings(std::move(host_settings)), open_built_in_(open_built_in) {}

  std::shared_ptr<Account> AccountOf(const os::Peer& peer);

  /// A device of the hosted driver, behind a Guard. Throws kInvalidArgument for an option that a client may not set.
  std::unique_ptr<Driver> OpenDevice(const std::string& name, DriverOptions options) const;

  const HostSettings settings;
  const Cache cache = Cache::OfUser();
  Scheduler scheduler;
  Watchdog watchdog;
  std::atomic<uint64_t> good_runs = 0;
  /// Called once, from any thread, when the driver has done enough runs to count as working.
  std::function<void()> on_proven;

 private:
  OpenBuiltIn open_built_in_;
  std::mutex mutex_;
  std::map<uint32_t, std::weak_ptr<Quota>> users_;
  std::map<std::pair<uint32_t, int>, std::weak_ptr<Account>> accounts_;
};

}  // namespace triga::isolation
