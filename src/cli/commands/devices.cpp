#include "api/devices.h"

#include "base/letter_case.h"
#include "cli/commands.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

class DevicesCommand : public Command {
 public:
  void Declare(Arguments& arguments) override { DeclareDeviceOptions(arguments, options_); }

  Result Run() override {
    Table table("llll");
    Json devices = Json::List();
    for (const DeviceInfo& device : ListDevices(options_)) {
      const std::string kind = LowerCase(ToString(device.kind));
      table.AddRow({device.name, kind, device.available ? "available" : "not available",
                    device.available ? device.hardware : device.reason});
      devices.Append(Json::Object({{"name", device.name},
                                   {"kind", kind},
                                   {"available", device.available},
                                   {"reason", device.reason},
                                   {"hardware", device.hardware},
                                   {"version", device.version}}));
    }
    return {table.Text(), Json::Object({{"devices", devices}})};
  }

 private:
  DeviceOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeDevicesCommand() { return std::make_unique<DevicesCommand>(); }

}  // namespace triga::cli
