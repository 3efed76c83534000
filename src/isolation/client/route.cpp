#include "isolation/client/route.h"

#include <algorithm>
#include <tuple>

#include "base/os/environment.h"
#include "base/os/process.h"
#include "base/os/shared_memory.h"
#include "isolation/client/driver.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {
namespace {

Supervisor& PrivateSupervisor(const std::string& driver, const std::string& library) {
  // Never destroyed: other threads may still run at exit, and a host ends by itself when its parent has.
  // The process is part of the key because a forked child must not use its parent's hosts.
  static auto& supervisors = *new std::map<std::tuple<int, std::string, std::string>, Supervisor>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return supervisors.try_emplace({os::ProcessId(), driver, library}, HostSettings{driver, library}).first->second;
}

/// Asks the service for a driver, and returns all that it offers.
std::vector<std::string> Attach(Channel& channel, const std::string& driver) {
  channel.SendRequest(wire::CreateAttachDirect(channel.Compose(), driver.c_str()));
  const wire::Message* reply = channel.Receive(Deadlines::kDefaultRunSeconds);
  if (reply == nullptr) Fail(ErrorCode::kDevice, "it does not answer");
  return ReadStrings(*Expect<wire::Offer>(*reply).drivers());
}

[[noreturn]] void FailToReach(const Error& error) {
  Fail(ErrorCode::kDevice, "the service that TRIGA_SOCKET names cannot be used ({}); start it, or unset the variable",
       error.what());
}

}  // namespace

Route RouteToPrivateHost(const std::string& driver, const std::string& library) {
  Supervisor& supervisor = PrivateSupervisor(driver, library);
  auto [ours, theirs] = os::Socket::Pair();
  return {std::move(ours), &supervisor, supervisor.Adopt(theirs)};
}

std::optional<Route> RouteToSharedHost(const std::string& driver) try {
  const std::string path = os::TrustedEnvironment("TRIGA_SOCKET");
  if (path.empty()) return std::nullopt;
  Channel channel(os::Socket::Connect(path));
  const std::vector<std::string> offered = Attach(channel, driver);
  if (std::ranges::find(offered, driver) == offered.end()) return std::nullopt;
  return Route{os::Socket(os::Duplicate(channel.socket().get()))};
} catch (const Error& error) {
  FailToReach(error);
}

std::vector<std::string> SharedDrivers() try {
  const std::string path = os::TrustedEnvironment("TRIGA_SOCKET");
  if (path.empty()) return {};
  Channel channel(os::Socket::Connect(path));
  return Attach(channel, "");
} catch (const Error& error) {
  FailToReach(error);
}

}  // namespace triga::isolation
