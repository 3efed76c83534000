#include "api/compile.h"

#include <filesystem>

#include "base/error.h"
#include "base/os/file.h"
#include "runtime/chip_extras.h"

namespace triga {

#if TRIGA_WITH_COMPILER

namespace {

std::vector<package::Extra> ReadFindings(const std::string& path) {
  if (!package::IsPackage(os::MapFile(path).bytes())) {
    InvalidArgument("{} is not a package; the plan is the one that `triga tune -o` writes", path);
  }
  std::vector<package::Extra> findings = LoadModel(path).extras;
  std::erase_if(findings, [](const package::Extra& extra) { return extra.kind != kFindingKind; });
  return findings;
}

Targets OpenTargets(const TargetOptions& options, const DeviceOptions& device_options) {
  if (options.chips.empty() && (options.taps || !options.plan.empty())) {
    InvalidArgument("taps and a plan are for a vendor's programs, so they need a target");
  }
  Targets targets{.taps = options.taps};
  if (!options.plan.empty()) targets.findings = ReadFindings(options.plan);
  for (const std::string& chip : options.chips) {
    const Drivers compilers = OpenCompilers(chip, device_options);
    targets.compilers.insert(targets.compilers.end(), compilers.begin(), compilers.end());
  }
  return targets;
}

}  // namespace

CompileResult CompileFile(const std::string& source, const OpenOptions& reading, const CompileOptions& options,
                          const std::string& destination) {
  for (const std::string& written : {destination, options.quantization.encodings_destination}) {
    if (std::error_code absent; std::filesystem::equivalent(source, written, absent)) {
      InvalidArgument("{} is the model itself, and would be lost; give the result another name", written);
    }
  }
  const quantize::Host host{OpenDevices({"cpu"}), reading.session};
  const Targets targets = OpenTargets(options.targets, reading.device_options);
  return Compile(LoadModel(source, LoadOptionsOf(reading)).model, options, host, targets, destination);
}

#else

CompileResult CompileFile(const std::string&, const OpenOptions&, const CompileOptions&, const std::string&) {
  Unsupported("this build has no compiler; compile on a PC, and copy the package here");
}

#endif

}  // namespace triga
