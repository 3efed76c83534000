#include "isolation/service/system_service.h"

#include <algorithm>
#include <list>

#include "base/clock.h"
#include "base/os/confinement.h"
#include "base/os/process.h"
#include "isolation/service/replies.h"
#include "isolation/supervisor.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {
namespace {

constexpr double kIdleSeconds = 0.25;
/// How often clients that have connected, and not yet named a driver, are looked at.
constexpr double kCallerSeconds = 0.001;
constexpr double kCallerPatienceSeconds = 5;
constexpr size_t kMostCallersPerUser = 64;
constexpr size_t kMostAttachBytes = 1024;

/// One thread that never waits for a client, so none can hold up another.
class Doorkeeper {
 public:
  explicit Doorkeeper(const ServiceSettings& settings) : settings_(settings) {
    for (const HostSettings& driver : settings.drivers) {
      supervisors_.emplace_back(driver);
      offered_.push_back(driver.driver);
    }
  }

  void Step(const os::Listener& listener) {
    for (Supervisor& supervisor : supervisors_) supervisor.Tend();
    try {
      if (auto socket = listener.Accept(callers_.empty() ? kIdleSeconds : kCallerSeconds)) Admit(std::move(*socket));
    } catch (const Error& error) {
      Log(LogLevel::kInfo, "a client was lost: {}", error.what());
    }
    callers_.remove_if([&](Caller& caller) { return IsDoneWith(caller); });
  }

 private:
  struct Caller {
    Channel channel;
    uint32_t user;
    double since = Now();
  };

  bool IsAllowed(const os::Peer& peer) const {
    const auto& [users, groups] = std::tie(settings_.allowed_users, settings_.allowed_groups);
    return (users.empty() && groups.empty()) || std::ranges::find(users, peer.user) != users.end() ||
           std::ranges::find_first_of(peer.groups, groups) != peer.groups.end();
  }

  void Admit(os::Socket socket) {
    const os::Peer peer = socket.peer();
    Channel channel(std::move(socket), kMostAttachBytes);
    if (!IsAllowed(peer)) {
      Log(LogLevel::kWarning, "turned away process {} of user {}", peer.process, peer.user);
      return channel.SendFailure(ErrorCode::kDevice,
                                 fmt::format("its configuration does not allow user {}", peer.user));
    }
    // The oldest gives way, since a client that means well names its driver at once.
    if (std::ranges::count(callers_, peer.user, &Caller::user) >= kMostCallersPerUser) {
      callers_.erase(std::ranges::find(callers_, peer.user, &Caller::user));
    }
    callers_.push_back({std::move(channel), peer.user});
  }

  bool IsDoneWith(Caller& caller) try {
    const wire::Message* message = caller.channel.Receive(0);
    if (message == nullptr) return Now() - caller.since > kCallerPatienceSeconds;
    AnswerOrRefuse(caller.channel, [&] { Attach(caller.channel, Expect<wire::Attach>(*message)); });
    return true;
  } catch (const ChannelBroken&) {
    return true;
  }

  void Attach(Channel& channel, const wire::Attach& request) {
    const auto supervisor = std::ranges::find(supervisors_, request.driver()->string_view(), &Supervisor::driver);
    // The offer goes first. What follows it, from the host or for want of one, answers the client's Open.
    Writer& writer = channel.Compose();
    channel.Send(wire::CreateOffer(writer, writer.CreateVectorOfStrings(offered_)));
    if (supervisor != supervisors_.end()) supervisor->Adopt(channel.socket());
  }

  const ServiceSettings& settings_;
  std::list<Supervisor> supervisors_;
  std::vector<std::string> offered_;
  std::list<Caller> callers_;
};

}  // namespace

void RunSystemService(const ServiceSettings& settings) {
  os::AskedToStop();
  os::RaiseDescriptorLimit();
  const os::Listener listener(settings.socket, settings.socket_mode, settings.socket_group);
  if (settings.user) os::BecomeUser(*settings.user);
  if (os::IsRoot()) Log(LogLevel::kWarning, "the drivers run as root; name another \"user\" in the configuration");
  Doorkeeper doorkeeper(settings);
  while (!os::AskedToStop()) doorkeeper.Step(listener);
}

}  // namespace triga::isolation
