#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/open.h"
#include "cli/support/arguments.h"
#include "formats/samples/input.h"

namespace triga::cli {

/// Declares --option.
void DeclareDeviceOptions(Arguments& arguments, DeviceOptions& options);

/// Declares that, --threads, and --devices with its `help`.
void DeclareDevices(Arguments& arguments, OpenOptions& options, const char* help);

/// MODEL, and the options of every command that opens one.
struct ModelArguments {
  /// Comes before a command's other positional arguments.
  void Declare(Arguments& arguments);
  /// Only those that say how the model is read, for a command that runs nothing.
  void DeclareSource(Arguments& arguments);

  /// Loads the custom operators into `options`.
  void LoadCustomOpLibraries();
  /// Does that, then reads the model and gives its inputs the `shapes`.
  LoadedModel Load();
  std::unique_ptr<Session> Open(LoadedModel loaded) const;
  std::unique_ptr<Session> Open() { return Open(Load()); }

  std::string path;
  OpenOptions options;
  std::vector<std::string> custom_op_libraries;
  std::map<std::string, std::vector<Shape>> shapes;
};

/// The inputs as files are read for them. They borrow from `session`.
std::vector<samples::Input> InputsOf(const Session& session);

}  // namespace triga::cli
