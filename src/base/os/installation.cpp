#include "base/os/installation.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

namespace triga::os {
namespace {

std::string FindOwnFolder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&FindOwnFolder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';
  const std::string path = AbsolutePath(is_library ? object->l_name : "/proc/self/exe");
  return path.substr(0, path.rfind('/'));
}

/// Found at load time, since the library's path may be relative to a working folder that changes later.
const std::string kOwnFolder = FindOwnFolder();

/// `usual` leads there in a build tree, and `installed` in the installation that this build was configured for.
std::vector<std::string> Candidates(const char* usual, const char* installed) {
  std::vector<std::string> folders = {kOwnFolder};
  for (const char* relative : {usual, installed}) {
    std::string folder = AbsolutePath(kOwnFolder + "/" + relative);
    if (std::ranges::find(folders, folder) == folders.end()) folders.push_back(std::move(folder));
  }
  return folders;
}

}  // namespace

std::vector<std::string> LibraryFolders() { return Candidates("../lib", TRIGA_PROGRAMS_TO_LIBRARIES); }
std::vector<std::string> ProgramFolders() { return Candidates("../bin", TRIGA_LIBRARIES_TO_PROGRAMS); }

std::vector<std::string> NamesInFolder(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {
    if (std::string_view(entry->d_name).starts_with(prefix)) names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

std::string AbsolutePath(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

std::string TrustedEnvironment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace triga::os
