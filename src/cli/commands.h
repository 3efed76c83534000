#pragma once

#include <memory>

#include "cli/support/command.h"

// Each is defined in the file of its name, under commands/ or, if it needs the compiler, under host/.
namespace triga::cli {

std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeCompileCommand();
std::unique_ptr<Command> MakeInstallCommand();
std::unique_ptr<Command> MakeInspectCommand();
std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeTuneCommand();
std::unique_ptr<Command> MakeCompareCommand();
std::unique_ptr<Command> MakeDevicesCommand();
std::unique_ptr<Command> MakeConformCommand();
std::unique_ptr<Command> MakeMatMulCommand();

}  // namespace triga::cli
