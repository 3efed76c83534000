#include "cli/commands.h"

namespace triga::cli {
namespace {

constexpr CommandEntry kCommands[] = {
    {"run", "Run a model on arrays or pictures", MakeRunCommand},
#if TRIGA_WITH_COMPILER
    {"compile", "Turn a model into a package for a device", MakeCompileCommand},
    {"install", "Install a vendor's compiler, for compile --target", MakeInstallCommand},
#endif
    {"inspect", "Show a model's inputs, outputs, operators, memory and placement", MakeInspectCommand},
    {"bench", "Time a model's start-up and its steady runs", MakeBenchCommand},
    {"tune", "Measure placements on this machine, and keep the fastest that is right", MakeTuneCommand},
    {"compare", "Check a device or a quantized model against the reference, layer by layer", MakeCompareCommand},
    {"devices", "List the devices, and say why any is not available", MakeDevicesCommand},
    {"conform", "Put a device through the conformance suite", MakeConformCommand},
    {"matmul", "Time matrix products on each device, and show from which size each wins", MakeMatMulCommand},
};

}  // namespace
}  // namespace triga::cli

int main(int count, char** arguments) {
  return triga::cli::RunProgram("triga", "Runs a neural network on a device's CPU, GPU and NPU together.",
                                triga::cli::kCommands, {arguments, static_cast<size_t>(count)});
}
