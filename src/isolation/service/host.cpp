#include "isolation/service/host.h"

#include <cstdlib>
#include <thread>

#include "base/os/confinement.h"
#include "base/os/process.h"
#include "base/os/shared_memory.h"
#include "isolation/service/client.h"
#include "isolation/service/replies.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {
namespace {

constexpr double kWatchSeconds = 0.25;

HostSettings ReceiveSettings(Channel& supervisor) try {
  return ReadSettings(Expect<wire::Configure>(supervisor.Receive()));
} catch (const ChannelBroken&) {
  InvalidArgument("--host is for Triga's own use; to start the system-wide service, give --config");
}

void Confine(const HostSettings& settings) {
  // An OpenCL implementation, under the built-in driver, may run a linker.
  const os::Programs programs = settings.library.empty() ? os::Programs::kAllowed : os::Programs::kDenied;
  if (os::DenyDangerousCalls(programs)) return;
  Log(LogLevel::kWarning, "{}: this kernel has no seccomp filters, so the driver is not confined", settings.driver);
}

void Adopt(HostState& host, os::Descriptor client) try {
  std::thread(ServeClient, std::ref(host), os::Socket(std::move(client))).detach();
} catch (const std::system_error& error) {
  Log(LogLevel::kWarning, "a client was turned away: {}", error.what());
}

/// Returns the process's exit status.
int Serve(HostState& host, Channel& supervisor, int parent) try {
  // A forked copy of the parent may keep the socket open after the parent has ended.
  while (os::ParentProcessId() == parent) {
    if (supervisor.Receive(kWatchSeconds) != nullptr) Adopt(host, supervisor.TakeDescriptor());
    // The deadlines of a private host are its application's to enforce.
    if (host.settings.shared && host.watchdog.AnyOverdue()) {
      Log(LogLevel::kWarning, "{}: the driver hung, and passed its deadline", host.settings.driver);
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
} catch (const ChannelBroken&) {
  return EXIT_SUCCESS;
}

}  // namespace

void RunHost(OpenBuiltIn open_built_in, const LogSink& log) {
  const int parent = os::ParentProcessId();
  Channel supervisor{os::Socket(os::TakeInheritedDescriptor())};
  HostState host(ReceiveSettings(supervisor), open_built_in);
  Channel news{os::Socket(os::Duplicate(supervisor.socket().get()))};
  host.on_proven = [&] { news.SendRequest(wire::CreateProven(news.Compose())); };
  SetLogSink([&](LogLevel level, const std::string& text) {
    if (!LogToClient(level, text) && host.settings.shared && level == LogLevel::kWarning) log(level, text);
  });
  os::RaiseDescriptorLimit();
  Confine(host.settings);
  // Other threads may be stuck in the driver, so no destructor runs.
  std::_Exit(Serve(host, supervisor, parent));
}

}  // namespace triga::isolation
