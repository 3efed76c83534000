#include "drivers/provider/libraries.h"

#include "base/error.h"
#include "base/os/environment.h"
#include "base/os/folder.h"
#include "base/os/installation.h"
#include "base/os/real_path.h"

namespace triga::provider {
namespace {

std::vector<std::string> PackageFolders(const Settings& settings) {
  if (const std::string chosen = settings.Text("packages"); !chosen.empty()) return {os::RealPathOrSame(chosen)};
  // A wheel has this library in site-packages/triga/lib.
  std::vector<std::string> folders = {os::RealPathOrSame(os::LibraryFolders().front() + "/../..")};
  if (const std::string environment = os::TrustedEnvironment("VIRTUAL_ENV"); !environment.empty()) {
    for (const std::string& python : os::NamesInFolder(environment + "/lib", "python")) {
      folders.push_back(fmt::format("{}/lib/{}/site-packages", environment, python));
    }
  }
  return folders;
}

/// The first of the folders that has the package.
std::string FolderWith(const std::string& package, const Settings& settings) {
  for (const std::string& folder : PackageFolders(settings)) {
    if (os::IsFolder(folder + "/" + package)) return folder;
  }
  const std::string chosen = settings.Text("packages");
  Fail(ErrorCode::kDevice, "the Python package {} is not {}; {}", package,
       chosen.empty() ? "installed" : "in " + chosen, HowToInstall(settings));
}

std::string FindRuntime(const Settings& settings) {
  if (const std::string chosen = settings.Text("runtime"); !chosen.empty()) return chosen;
  const std::string folder = FolderWith("onnxruntime", settings) + "/onnxruntime/capi";
  const std::vector<std::string> names = os::NamesInFolder(folder, "libonnxruntime.so");
  if (names.empty()) Fail(ErrorCode::kDevice, "{} has no libonnxruntime.so; {}", folder, HowToInstall(settings));
  return folder + "/" + names.back();
}

/// From the name of pip's record, PACKAGE-RELEASE.dist-info.
std::string ReleaseOf(const std::string& package, const std::string& folder) {
  for (const std::string& name : os::NamesInFolder(folder, package + "-")) {
    if (name.ends_with(".dist-info")) return name.substr(package.size() + 1, name.rfind('.') - package.size() - 1);
  }
  return {};
}

}  // namespace

Libraries FindLibraries(const Settings& settings) {
  const std::string package = settings.Text("package");
  const std::string folder = FolderWith(package, settings);
  return {.runtime = FindRuntime(settings),
          .plugin = os::RealPathOrSame(fmt::format("{}/{}/{}", folder, package, settings.Text("library"))),
          .plugin_folder = folder + "/" + package,
          .plugin_release = ReleaseOf(package, folder)};
}

std::string HowToInstall(const Settings& settings) {
  const std::string requirement = settings.Text("install");
  return fmt::format("pip install \"{}\"", requirement.empty() ? settings.Text("package") : requirement);
}

}  // namespace triga::provider
