#pragma once

#include <string>
#include <vector>

namespace triga::plugin {

/// A file named libtriga_driver_NAME.so, or triga_provider_NAME.conf; either may have .manual after NAME.
struct PluginFile {
  std::string name;
  std::string path;      ///< Of the library.
  bool manual = false;   ///< It is not even opened unless the user names it.
  std::string settings;  ///< The path of the .conf file, whose library is the `provider` driver.
};

/// The drivers in the folders of TRIGA_DRIVER_PATH and then beside Triga's library: the first of each name.
/// Loads none of them.
std::vector<PluginFile> FindPlugins();

}  // namespace triga::plugin
