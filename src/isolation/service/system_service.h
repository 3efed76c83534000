#pragma once

#include <optional>

#include "isolation/host_settings.h"

namespace triga::isolation {

struct ServiceSettings {
  std::string socket;
  uint32_t socket_mode = 0660;
  std::optional<uint32_t> socket_group;
  std::optional<uint32_t> user;  ///< Whom to become once the socket is made.
  /// If either lists anyone, a client must be one of these users or in one of these groups.
  std::vector<uint32_t> allowed_users;
  std::vector<uint32_t> allowed_groups;
  std::vector<HostSettings> drivers;
};

/// The system-wide service. It loads no driver itself: it admits clients and hands each to the host of its driver, so a
/// driver's crash costs only that driver's clients. Returns on SIGINT or SIGTERM.
void RunSystemService(const ServiceSettings& settings);

}  // namespace triga::isolation
