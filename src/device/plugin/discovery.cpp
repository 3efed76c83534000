#include "device/plugin/discovery.h"

#include <algorithm>
#include <utility>

#include "base/os/environment.h"
#include "base/os/folder.h"
#include "base/os/installation.h"
#include "base/os/real_path.h"
#include "base/text.h"

namespace triga::plugin {
namespace {

constexpr std::string_view kProviderLibrary = "libtriga_provider.so";

bool RemoveSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::vector<PluginFile> FilesIn(const std::string& folder, std::string_view prefix, std::string_view suffix) {
  std::vector<PluginFile> files;
  for (const std::string& file : os::NamesInFolder(folder, prefix)) {
    std::string_view name = std::string_view(file).substr(prefix.size());
    if (!RemoveSuffix(name, suffix)) continue;
    const bool manual = RemoveSuffix(name, ".manual");
    // These characters separate devices, indices and options.
    if (name.empty() || name.find_first_of(".:,=") != std::string_view::npos) continue;
    files.push_back({std::string(name), os::RealPathOrSame(folder) + "/" + file, manual});
  }
  return files;
}

/// Empty if the driver is not installed.
std::string ProviderLibrary() {
  for (const std::string& folder : os::LibraryFolders()) {
    if (!os::NamesInFolder(folder, kProviderLibrary).empty()) return fmt::format("{}/{}", folder, kProviderLibrary);
  }
  return {};
}

void Search(const std::string& folder, std::vector<PluginFile>& found) {
  std::vector<PluginFile> files = FilesIn(folder, "libtriga_driver_", ".so");
  for (PluginFile& file : FilesIn(folder, "triga_provider_", ".conf")) {
    file.settings = std::exchange(file.path, ProviderLibrary());
    if (!file.path.empty()) files.push_back(std::move(file));
  }
  for (PluginFile& file : files) {
    if (std::ranges::count(found, file.name, &PluginFile::name) == 0) found.push_back(std::move(file));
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
