#include "isolation/service/host_state.h"

#include <algorithm>

#include "base/error.h"
#include "device/device_name.h"
#include "device/guard.h"
#include "device/plugin/driver.h"

namespace triga::isolation {

std::shared_ptr<Account> HostState::AccountOf(const os::Peer& peer) {
  const std::lock_guard lock(mutex_);
  std::erase_if(accounts_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Account>& known = accounts_[{peer.user, peer.process}];
  if (std::shared_ptr<Account> account = known.lock()) return account;

  std::shared_ptr<Quota> connections = users_[peer.user].lock();
  if (!connections) connections = std::make_shared<Quota>("connections_per_user", settings.quotas.connections_per_user);
  users_[peer.user] = connections;
  auto account = std::make_shared<Account>(settings.quotas, std::move(connections));
  known = account;
  return account;
}

std::unique_ptr<Driver> HostState::OpenDevice(const std::string& name, DriverOptions options) const {
  if (DriverOf(name) != settings.driver) InvalidArgument("this host has only the driver {}", settings.driver);
  for (const auto& [key, value] : options) {
    if (settings.shared && key != kMatMulOnlyOption && std::ranges::count(settings.client_options, key) == 0) {
      InvalidArgument("the system-wide service does not let clients set {}.{}; add it to \"client_options\" there",
                      settings.driver, key);
    }
  }
  options.insert(settings.options.begin(), settings.options.end());
  if (settings.library.empty()) return Guard(open_built_in_(name, options));
  return Guard(plugin::OpenDriver({.name = name, .library = settings.library, .protect_inputs = true}, options));
}

}  // namespace triga::isolation
