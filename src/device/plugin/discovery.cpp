#include "device/plugin/discovery.h"

#include <algorithm>

#include "base/os/installation.h"
#include "base/text.h"

namespace triga::plugin {
namespace {

constexpr std::string_view kPrefix = "libtriga_driver_";

bool RemoveSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

void Search(const std::string& folder, std::vector<PluginFile>& found) {
  for (const std::string& file : os::NamesInFolder(folder, kPrefix)) {
    std::string_view name = std::string_view(file).substr(kPrefix.size());
    if (!RemoveSuffix(name, ".so")) continue;
    const bool manual = RemoveSuffix(name, ".manual");
    // These characters separate devices, indices and options.
    if (name.empty() || name.find_first_of(".:,=") != std::string_view::npos) continue;
    if (std::ranges::find(found, name, &PluginFile::name) != found.end()) continue;
    found.push_back({std::string(name), os::AbsolutePath(folder) + "/" + file, manual});
  }
}

}  // namespace

std::vector<PluginFile> FindPlugins() {
  std::vector<PluginFile> found;
  const std::string path = os::TrustedEnvironment("TRIGA_DRIVER_PATH");
  for (const std::string_view folder : Split(path, ':')) {
    if (!folder.empty()) Search(std::string(folder), found);
  }
  for (const std::string& folder : os::LibraryFolders()) Search(folder, found);
  return found;
}

}  // namespace triga::plugin
