#pragma once

#include <string>
#include <vector>

namespace triga::plugin {

/// A file named libtriga_driver_NAME.so, or libtriga_driver_NAME.manual.so.
struct PluginFile {
  std::string name;
  std::string path;
  bool manual = false;  ///< It is not even opened unless the user names it.
};

/// The drivers in the folders of TRIGA_DRIVER_PATH and then beside Triga's library: the first of each name.
/// Loads none of them.
std::vector<PluginFile> FindPlugins();

}  // namespace triga::plugin
