#include "api/devices.h"
#include "cli/support/command.h"
#include "cli/support/terminal.h"
#include "cli/trigad/configuration.h"
#include "isolation/service/host.h"

namespace triga::cli {
namespace {

void PrintLog(LogLevel level, const std::string& text) {
  if (level == LogLevel::kWarning) PrintMessage("trigad: " + text);
}

class ServiceCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text({"--config", "FILE", "The service's socket, user, drivers and quotas, as JSON", true}, path_);
    arguments.Switch("--check", "Only check the configuration", check_);
  }

  Result Run() override {
    const isolation::ServiceSettings settings = ReadConfiguration(path_);
    SetLogSink(PrintLog);
    if (!check_) isolation::RunSystemService(settings);
    return {"", Json::Object()};
  }

 private:
  std::string path_;
  bool check_ = false;
};

std::unique_ptr<Command> MakeServiceCommand() { return std::make_unique<ServiceCommand>(); }

/// `trigad --host DRIVER` is how Triga starts a driver's process. The name is there for `ps` to show.
int Host() try { isolation::RunHost(OpenBuiltIn, PrintLog); } catch (const std::exception& error) {
  PrintLog(LogLevel::kWarning, error.what());
  return 1;
}

}  // namespace
}  // namespace triga::cli

int main(int count, char** arguments) {
  if (count == 3 && std::string_view(arguments[1]) == "--host") return triga::cli::Host();
  return triga::cli::RunProgram({"trigad", "Shares devices among applications, each driver in a confined process.",
                                 triga::cli::MakeServiceCommand},
                                {arguments, static_cast<size_t>(count)});
}
