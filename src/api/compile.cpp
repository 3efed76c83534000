#include "api/compile.h"

#include <filesystem>

#include "base/error.h"
#include "base/letter_case.h"
#include "base/os/file.h"
#include "base/os/real_path.h"
#include "formats/package/name.h"
#include "runtime/chip_extras.h"

#if TRIGA_WITH_COMPILER
#include "compiler/targets/rockchip/wrap.h"
#endif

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

void CheckDestinations(const std::string& source, const quantize::Options& options, const std::string& destination) {
  for (const std::string& written : {destination, options.encodings_destination}) {
    if (os::IsSameFile(source, written)) {
      InvalidArgument("{} is the model itself, and would be lost; give the result another name", written);
    }
    if (os::IsSameFile(written, options.calibration.path) || os::IsSameFile(written, options.validation.path)) {
      InvalidArgument("{} lists the samples, and would be lost; give the result another name", written);
    }
  }
  if (!LowerCase(destination).ends_with(".onnx")) package::CheckName(destination);
}

/// A .rknn file stands for its own model, target and shapes.
CompileResult WrapRknn(const Blob& file, const OpenOptions& reading, CompileOptions options, const quantize::Host& host,
                       const std::string& destination) {
  rockchip::WrappedBlob wrapped = rockchip::Wrap(file, OptionsFor("rknn", reading.device_options));
  options.targets.chips.erase(wrapped.chip);
  if (!options.targets.chips.empty() || options.targets.taps || !options.targets.plan.empty() ||
      options.quantization.ChosenPrecision() != quantize::Precision::kFloat32) {
    InvalidArgument(
        "this blob is compiled already, for {}; for another target or precision, taps or a plan, compile "
        "the model that it was made from",
        wrapped.chip);
  }
  for (auto& [name, listed] : wrapped.shapes.inputs) {
    std::vector<Shape>& chosen = options.shapes.inputs[name].shapes;
    if (chosen.empty()) chosen = listed.shapes;
  }
  return Compile(std::move(wrapped.model), options, host, {.compilers = {wrapped.compiler}}, destination);
}

}  // namespace

CompileResult CompileFile(const std::string& source, const OpenOptions& reading, const CompileOptions& options,
                          const std::string& destination) {
  CheckDestinations(source, options.quantization, destination);
  const quantize::Host host{OpenDevices({"cpu"}), reading.session};
  if (std::error_code absent; std::filesystem::is_regular_file(source, absent)) {
    const Blob file = os::MapFile(source);
    if (rockchip::IsBlob(file.bytes())) return WrapRknn(file, reading, options, host, destination);
  }
  const Targets targets = OpenTargets(options.targets, reading.device_options);
  return Compile(LoadModel(source, LoadOptionsOf(reading)).model, options, host, targets, destination);
}

#else

CompileResult CompileFile(const std::string&, const OpenOptions&, const CompileOptions&, const std::string&) {
  Unsupported("this build has no compiler; compile on a PC, and copy the package here");
}

#endif

}  // namespace triga
