#include "base/os/installation.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "base/os/real_path.h"

namespace triga::os {
namespace {

std::string FindOwnFolder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&FindOwnFolder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';
  const std::string path = RealPathOrSame(is_library ? object->l_name : "/proc/self/exe");
  return path.substr(0, path.rfind('/'));
}

/// Found at load time, since the library's path may be relative to a working folder that changes later.
const std::string kOwnFolder = FindOwnFolder();

/// `usual` leads there in a build tree, and `installed` in the installation that this build was configured for.
std::vector<std::string> Candidates(const char* usual, const char* installed) {
  std::vector<std::string> folders = {kOwnFolder};
  for (const char* relative : {usual, installed}) {
    std::string folder = RealPathOrSame(kOwnFolder + "/" + relative);
    if (std::ranges::find(folders, folder) == folders.end()) folders.push_back(std::move(folder));
  }
  return folders;
}

}  // namespace

std::vector<std::string> LibraryFolders() { return Candidates("../lib", TRIGA_PROGRAMS_TO_LIBRARIES); }
std::vector<std::string> ProgramFolders() { return Candidates("../bin", TRIGA_LIBRARIES_TO_PROGRAMS); }

}  // namespace triga::os
