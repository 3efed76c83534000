#include "isolation/service/client.h"

#include <list>

#include "isolation/service/lane.h"
#include "isolation/service/replies.h"

namespace triga::isolation {
namespace {

constexpr uint64_t kMostLanes = 16;

class Client {
 public:
  Client(HostState& host, os::Socket socket)
      : host_(host), account_(host.AccountOf(socket.peer())), control_(std::move(socket)) {}

  ~Client() {
    control_.socket().Shutdown();
    for (Lane& lane : lanes_) lane.Close();
    lanes_.clear();
    const Watchdog::Watch watch(host_.watchdog, host_.settings.deadlines.other());
    device_.reset();
  }

  void Serve() {
    if (!AnswerOrRefuse(control_, [&] { Open(); })) return;
    while (true) {
      const wire::Message& message = control_.Receive();
      if (const wire::Cancel* cancel = message.body_as_Cancel()) {
        for (Lane& lane : lanes_) lane.Cancel(cancel->run());
      } else if (message.body_type() == wire::Body::AddLane && lanes_.size() < kMostLanes) {
        lanes_.emplace_back(host_, *account_, *device_, os::Socket(control_.TakeDescriptor()));
      } else {
        return;
      }
    }
  }

 private:
  void Open() {
    connection_charge_ = account_->connections->Take(1);
    const wire::Message* message = control_.Receive(Deadlines::kDefaultRunSeconds);
    if (message == nullptr) throw ChannelBroken("the client says nothing");
    const auto& request = Expect<wire::Open>(*message);
    {
      const Watchdog::Watch watch(host_.watchdog, host_.settings.deadlines.other());
      device_.emplace();
      device_->driver = host_.OpenDevice(request.device()->str(), ReadOptions(*request.options()));
      device_->info = device_->driver->Describe();
    }
    const Deadlines& deadlines = device_->deadlines = host_.settings.deadlines.OrDefaults(device_->info.emulated);
    const uint64_t lanes = std::min(kMostLanes, host_.settings.quotas.threads);
    control_.Send(
        wire::CreateOpened(control_.Compose(), deadlines.run, deadlines.compile, lanes, device_->info.emulated));
  }

  HostState& host_;
  std::shared_ptr<Account> account_;
  Quota::Charge connection_charge_;
  Channel control_;
  std::optional<OpenDevice> device_;
  std::list<Lane> lanes_;
};

}  // namespace

void ServeClient(HostState& host, os::Socket socket) noexcept try {
  Client(host, std::move(socket)).Serve();
} catch (const std::exception& error) {
  Log(LogLevel::kInfo, "a client has left: {}", error.what());
}

}  // namespace triga::isolation
