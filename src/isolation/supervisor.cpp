#include "isolation/supervisor.h"

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "base/os/folder.h"
#include "base/os/installation.h"
#include "base/os/process.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {
namespace {

constexpr double kFirstDelaySeconds = 0.01;
constexpr double kLongestDelaySeconds = 30;
/// A client sits out a delay this short, rather than go without the device.
constexpr double kBearableDelaySeconds = 0.05;
/// A host that lasted this long did not fail for being started.
constexpr double kSteadySeconds = 60;

std::string FindProgram() {
  const std::vector<std::string> folders = os::ProgramFolders();
  for (const std::string& folder : folders) {
    const std::vector<std::string> names = os::NamesInFolder(folder, "trigad");
    if (!names.empty() && names.front() == "trigad") return folder + "/trigad";
  }
  Fail(ErrorCode::kDevice,
       "trigad is in none of {}; install it there, or load the driver into this process with the option NAME.isolate=0",
       Join(folders));
}

}  // namespace

struct Supervisor::Host {
  Host(const HostSettings& settings, std::pair<os::Socket, os::Socket> ends)
      : process({FindProgram(), "--host", settings.driver}, ends.second.get()), channel(std::move(ends.first)) {}

  /// Only once the process has ended.
  bool HadProvedItself() try {
    return Now() - start > kSteadySeconds || channel.Receive(0) != nullptr;
  } catch (const ChannelBroken&) {
    return false;
  }

  os::ChildProcess process;
  Channel channel;
  double start = Now();
};

Supervisor::Supervisor(HostSettings settings) : settings_(std::move(settings)) {}
Supervisor::~Supervisor() = default;

uint64_t Supervisor::Adopt(const os::Socket& client) {
  const std::lock_guard lock(mutex_);
  NoticeEnd();
  if (!host_) {
    const double delay = next_start_ - Now();
    if (delay > kBearableDelaySeconds) {
      Fail(ErrorCode::kDevice, "the driver's process {}, and starts again in {:.1f} s", last_ending_, delay);
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(delay));
    Start();
  }
  try {
    host_->channel.Send(wire::CreateAdopt(host_->channel.Compose()), client.get());
  } catch (const ChannelBroken&) {
    // The client finds its socket closed, as it would if the host had ended a moment later.
    Bury(false);
  }
  return started_;
}

std::string Supervisor::End(uint64_t host, bool hung) {
  const std::lock_guard lock(mutex_);
  if (host_ && host == started_) Bury(hung);
  return last_ending_;
}

void Supervisor::Tend() {
  const std::lock_guard lock(mutex_);
  NoticeEnd();
  if (!host_ && Now() >= next_start_) Start();
}

void Supervisor::NoticeEnd() {
  if (host_ && host_->process.Ending()) Bury(false);
}

void Supervisor::Bury(bool hung) {
  last_ending_ = host_->process.Kill();
  if (hung) {
    last_ending_ = "was ended because it hung";
  } else if (host_->HadProvedItself()) {
    next_delay_ = 0;
  }
  host_.reset();
  Log(settings_.shared ? LogLevel::kWarning : LogLevel::kInfo, "{}: the driver's process {}; another may start in {} s",
      driver(), last_ending_, next_delay_);
  next_start_ = Now() + next_delay_;
  next_delay_ = std::clamp(2 * next_delay_, kFirstDelaySeconds, kLongestDelaySeconds);
}

void Supervisor::Start() {
  host_ = std::make_unique<Host>(settings_, os::Socket::Pair());
  ++started_;
  host_->channel.SendRequest(WriteSettings(host_->channel.Compose(), settings_));
}

}  // namespace triga::isolation
