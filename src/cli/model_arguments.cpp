#include "cli/model_arguments.h"

#include "api/custom_ops.h"
#include "base/error.h"
#include "base/os/cores.h"
#include "formats/samples/frames.h"
#include "ir/model_inputs.h"

namespace triga::cli {

void DeclareDeviceOptions(Arguments& arguments, DeviceOptions& options) {
  arguments.Repeated({"--option", "DEVICE.KEY=VALUE", "An option of a driver"}, [&options](const std::string& text) {
    const auto [key, value] = ParseAssignment(text);
    options[key] = value;
  });
}

void DeclareDevices(Arguments& arguments, OpenOptions& options, const char* help) {
  arguments.Repeated({"--devices", "A,B", help}, [&options](const std::string& list) {
    for (const std::string_view name : Split(list, ',')) options.devices.emplace_back(Trim(name));
  });
  arguments.Count({"--threads", "N", "CPU threads; by default, one for each fast core"}, options.session.threads,
                  os::kMostThreads);
  DeclareDeviceOptions(arguments, options.device_options);
}

void ModelArguments::DeclareSource(Arguments& arguments) {
  arguments.Text({"MODEL", "", "A model or a .triga package", /*required=*/true}, path);
  arguments.Repeated({"--shape", "NAME=1x3x224x224", "Fix a dynamic input's shape"}, [this](const std::string& text) {
    const auto [name, shape] = ParseAssignment(text);
    shapes[name].push_back(ParseShape(shape));
  });
  arguments.Text({"--signature", "NAME", "The entry point, if the model has several"}, options.signature);
  arguments.Texts({"--custom-ops", "LIBRARY", "A shared library of custom operators"}, custom_op_libraries);
}

void ModelArguments::Declare(Arguments& arguments) {
  DeclareSource(arguments);
  DeclareDevices(arguments, options, "The devices to use, the preferred first");
  arguments.Repeated({"--pin", "NODE=DEVICE", "Put a node, or an operator type, on a device"},
                     [this](const std::string& text) {
                       // A node's name may hold "=", and a device's does not.
                       const size_t last = text.rfind('=');
                       if (last == std::string::npos) throw UsageError(fmt::format("\"{}\" is not NODE=DEVICE", text));
                       options.session.pins[text.substr(0, last)] = text.substr(last + 1);
                     });
  arguments.Switch("--allow-fp16", "Let a device compute float32 in fp16", options.session.allow_fp16);
}

void ModelArguments::LoadCustomOpLibraries() {
  if (!custom_op_libraries.empty() && !options.session.custom_ops) {
    auto custom_ops = std::make_shared<CustomOps>();
    for (const std::string& library : custom_op_libraries) LoadCustomOps(*custom_ops, library);
    options.session.custom_ops = std::move(custom_ops);
  }
}

LoadedModel ModelArguments::Load() {
  LoadCustomOpLibraries();
  LoadedModel loaded = LoadModel(path, LoadOptionsOf(options));
  for (const auto& [name, given] : shapes) {
    if (given.size() > 1) throw UsageError(fmt::format("\"{}\" has several shapes, which only compile takes", name));
    const Shape& shape = given[0];
    FixInputShape(loaded.model, name, shape);
    if (!loaded.digest.empty()) loaded.digest += fmt::format(" {}={}", name, shape);
  }
  return loaded;
}

std::unique_ptr<Session> ModelArguments::Open(LoadedModel loaded) const {
  try {
    return OpenSession(std::move(loaded), options);
  } catch (const Error& error) {
    throw error.At(path);
  }
}

std::vector<samples::Input> InputsOf(const Session& session) {
  std::vector<samples::Input> inputs;
  for (const TensorInfo& info : session.inputs()) {
    const TensorView type{info.dtype, info.shape, nullptr, info.quantization.get()};
    inputs.push_back(samples::DescribeInput(info.name, type, session.metadata()));
  }
  return inputs;
}

}  // namespace triga::cli
