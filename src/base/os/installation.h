#pragma once

#include <string>
#include <vector>

// Where Triga's own files are, in a build tree, an installation or a wheel. All is relative to the library or program
// that holds this code, so an installation can be moved.
namespace triga::os {

/// The folders that may hold Triga's libraries, and those that may hold its programs, most likely first.
std::vector<std::string> LibraryFolders();
std::vector<std::string> ProgramFolders();

}  // namespace triga::os
