#pragma once

#include "drivers/provider/settings.h"

namespace triga::provider {

/// Where ONNX Runtime and a vendor's plug-in lie. Both come in Python packages, but need no Python.
struct Libraries {
  std::string runtime;
  std::string plugin;
  std::string plugin_folder;
  std::string plugin_release;  ///< As pip installed it, or empty.
};

/// Looks in the folder `packages` if that is set. Otherwise it looks among the packages that Triga was installed with,
/// and then in the active virtual environment. Throws kDevice with the remedy.
Libraries FindLibraries(const Settings& settings);

/// The remedy for libraries that are missing or do not fit each other.
std::string HowToInstall(const Settings& settings);

}  // namespace triga::provider
