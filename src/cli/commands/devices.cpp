#include "api/devices.h"

#include "analysis/conform/conform.h"
#include "base/error.h"
#include "base/letter_case.h"
#include "cli/commands.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

using conform::Outcome;

Json DeviceJson(const DeviceInfo& device) {
  return Json::Object({{"name", device.name},
                       {"kind", LowerCase(ToString(device.kind))},
                       {"available", device.available},
                       {"reason", device.reason},
                       {"hardware", device.hardware},
                       {"version", device.version},
                       {"vendor", device.vendor},
                       {"library_version", device.library_version},
                       {"core_version", device.core_version},
                       {"isolated", device.isolated},
                       {"emulated", device.emulated},
                       {"targets", Json::List(device.targets)}});
}

conform::Finding SelfTest(const DeviceInfo& device, DeviceOptions options) try {
  if (!device.available) return {.outcome = Outcome::kSkipped, .message = "the prerequisites are not met"};
  // A matrix product needs no compiler.
  if (device.offline_only && device.has_matmul) options[fmt::format("{}.{}", device.name, kMatMulOnlyOption)] = "1";
  return conform::RunSelfTest(OpenDevice(device.name, options));
} catch (const Error& error) {
  return {.outcome = Outcome::kFailed, .message = error.what()};
}

std::string Remedy(const DeviceInfo& device) {
  return fmt::format("leave {0} out of the device list, and send its vendor the output of `triga conform {0}`",
                     device.name);
}

std::string HardwareText(const DeviceInfo& device) { return device.hardware + (device.emulated ? ", emulated" : ""); }

std::string CheckText(const DeviceInfo& device, const conform::Finding& test) {
  Table table("ll");
  table.AddRow({"prerequisites", device.available ? "met" : "NOT MET: " + device.reason});
  if (device.available) {
    const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
    table.AddRow({"hardware", HardwareText(device)});
    table.AddRow({"driver", device.version + (device.isolated ? ", in a process of its own" : "")});
    table.AddRow({"library", or_none(device.library_version)});
    table.AddRow({"core", or_none(device.core_version)});
    table.AddRow({"test", test.outcome == Outcome::kPassed    ? "passed: " + test.name
                          : test.outcome == Outcome::kSkipped ? "not run: " + test.message
                                                              : "FAILED: " + test.message});
    if (test.outcome == Outcome::kFailed) table.AddRow({"remedy", Remedy(device)});
  }
  return fmt::format("{}\n{}", device.name, table.Text(2));
}

class DevicesCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    DeclareDeviceOptions(arguments, options_);
    arguments.Switch("--check", "Show versions, and run and verify a tiny model on each device", check_);
  }

  Result Run() override { return check_ ? Check() : List(); }

 private:
  Result List() const {
    const std::vector<DeviceInfo> devices = ListDevices(options_);
    Table table("llll");
    for (const DeviceInfo& device : devices) {
      table.AddRow({device.name, LowerCase(ToString(device.kind)), device.available ? "available" : "not available",
                    device.available ? HardwareText(device) : device.reason});
    }
    return {table.Text(), Json::Object({{"devices", Json::List(devices, DeviceJson)}})};
  }

  /// A device that is absent is no failure, since few machines have them all.
  Result Check() const {
    Result result;
    Json devices = Json::List();
    for (const DeviceInfo& device : ListDevices(options_)) {
      const conform::Finding test = SelfTest(device, options_);
      const bool failed = test.outcome == Outcome::kFailed;
      result.text += CheckText(device, test);
      result.succeeded = result.succeeded && !failed;
      Json entry = DeviceJson(device);
      entry.Set("test", Json::Object({{"outcome", LowerCase(ToString(test.outcome))},
                                      {"case", test.name},
                                      {"message", test.message},
                                      {"remedy", failed ? Remedy(device) : ""}}));
      devices.Append(entry);
    }
    result.json = Json::Object({{"devices", devices}});
    return result;
  }

  DeviceOptions options_;
  bool check_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDevicesCommand() { return std::make_unique<DevicesCommand>(); }

}  // namespace triga::cli
