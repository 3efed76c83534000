#include "isolation/client/driver.h"

#include "base/whole_number.h"
#include "device/device_name.h"
#include "isolation/client/region.h"
#include "isolation/wire/parcel.h"

namespace triga::isolation {
namespace {

/// Removes an option in milliseconds and returns it in seconds, or 0 if it is not there.
double TakeSeconds(DriverOptions& options, const std::string& key) {
  const auto option = options.extract(key);
  if (!option) return 0;
  const std::string& text = option.mapped();
  const int32_t milliseconds = WholeNumber<int32_t>(text).value_or(0);
  if (milliseconds <= 0) {
    InvalidArgument("the option {} takes a positive number of milliseconds, not \"{}\"", key, text);
  }
  return milliseconds / 1000.0;
}

class RemoteDriver final : public Driver {
 public:
  RemoteDriver(RemoteDevice device, DriverOptions options)
      : device_(std::move(device)),
        deadlines_{TakeSeconds(options, "deadline_ms"), TakeSeconds(options, "compile_deadline_ms")},
        options_(std::move(options)) {}

  DeviceInfo Describe() const override {
    DeviceInfo info;
    try {
      info = Connected([](const auto& connection) { return DescriptionFrom(*connection); });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDevice) throw;
      const std::lock_guard lock(mutex_);
      info = first_description_;
      info.available = false;
      info.reason = error.what();
    }
    info.name = device_.name;
    return info;
  }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    return Connected([&](const auto& connection) {
      const PackedParcel parcel(graph, PackedParcel::Contents::kOutline);
      Connection::Call call(*connection, "saying what it supports", connection->deadlines().compile);
      Writer& writer = call.writer();
      const auto& refusals =
          call.Make<wire::Refusals>(wire::CreateAsk(writer, parcel.Write(writer)), parcel.descriptor());
      if (refusals.reasons()->size() != graph.nodes.size())
        Fail(ErrorCode::kDevice, "the driver's answers are garbled");
      return ReadStrings(*refusals.reasons());
    });
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    return Connected([&](const auto& connection) {
      return PrepareRemotely(connection, DescriptionFrom(*connection), *region, options);
    });
  }

  /// Never starts a host, since a session also asks for memory after the device has failed.
  std::shared_ptr<Buffer> Allocate(size_t size) const override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Connection> connection = connection_;
    lock.unlock();
    return AsDeviceWork([&]() -> std::shared_ptr<Buffer> {
      try {
        if (connection && !connection->lost()) return connection->Allocate(size);
      } catch (const ChannelBroken& error) {
        Log(LogLevel::kInfo, "{}: {}", device_.name, error.what());
      }
      return AllocateSharedBuffer(size);
    });
  }

 private:
  static DeviceInfo DescriptionFrom(Connection& connection) {
    Connection::Call call(connection, "describing the device", connection.deadlines().other());
    return ReadDescription(call.Make<wire::Description>(wire::CreateDescribe(call.writer())));
  }

  /// A host may have died unnoticed since the last call, so work that finds it gone gets one more try.
  template <class Work>
  std::invoke_result_t<Work, std::shared_ptr<Connection>> Connected(const Work& work) const {
    return AsDeviceWork([&] {
      try {
        return work(Connect());
      } catch (const ChannelBroken&) {
        return work(Connect());
      }
    });
  }

  std::shared_ptr<Connection> Connect() const {
    const std::lock_guard lock(mutex_);
    if (connection_ && !connection_->lost()) return connection_;
    const bool first = connection_ == nullptr;
    auto connection = std::make_shared<Connection>(FindRoute(), device_.name, options_, deadlines_);
    if (first) first_description_ = DescriptionFrom(*connection);
    return connection_ = std::move(connection);
  }

  Route FindRoute() const {
    const std::string driver(DriverOf(device_.name));
    // Compiling for another chip needs no device, so it is no business of the system-wide service.
    std::optional<Route> shared = options_.contains("target") ? std::nullopt : RouteToSharedHost(driver);
    return shared ? std::move(*shared) : RouteToPrivateHost(driver, device_.library);
  }

  const RemoteDevice device_;
  const Deadlines deadlines_;
  const DriverOptions options_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Connection> connection_;
  mutable DeviceInfo first_description_{.isolated = true};
};

}  // namespace

std::unique_ptr<Driver> OpenDriver(RemoteDevice device, DriverOptions options) {
  return std::make_unique<RemoteDriver>(std::move(device), std::move(options));
}

}  // namespace triga::isolation
