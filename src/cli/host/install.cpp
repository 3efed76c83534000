#include "cli/commands.h"
#include "compiler/targets/rockchip/toolkit.h"

namespace triga::cli {
namespace {

class InstallCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text({"DEVICE", "", "The device whose vendor's compiler is wanted: rknn", true}, device_);
    arguments.Text({"--folder", "FOLDER", "Where to make its virtual environment"}, folder_);
    arguments.Text({"--python", "PROGRAM", "The interpreter to make it with (python3)"}, python_);
  }

  Result Run() override {
    if (device_ != "rknn") throw UsageError(fmt::format("only rknn has a compiler to install, not \"{}\"", device_));
    rockchip::InstallToolkit(folder_, python_);
    const std::string version = rockchip::Toolkit(folder_).version();
    return {fmt::format("rknn-toolkit2 {} is in {}\n", version, folder_),
            Json::Object({{"device", device_}, {"version", version}, {"folder", folder_}})};
  }

 private:
  std::string device_;
  std::string folder_ = rockchip::UsualToolkitFolder();
  std::string python_ = "python3";
};

}  // namespace

std::unique_ptr<Command> MakeInstallCommand() { return std::make_unique<InstallCommand>(); }

}  // namespace triga::cli
