#pragma once

#include <string>
#include <vector>

// Where Triga's own files are, in a build tree, an installation or a wheel. All is relative to the library or program
// that holds this code, so an installation can be moved.
namespace triga::os {

/// The folders that may hold Triga's libraries, and those that may hold its programs, most likely first.
std::vector<std::string> LibraryFolders();
std::vector<std::string> ProgramFolders();

/// The names in a folder that start with `prefix`, sorted; none if it cannot be read.
std::vector<std::string> NamesInFolder(const std::string& folder, std::string_view prefix);

/// `path` without links or dots, or as it is if nothing is there.
std::string AbsolutePath(const std::string& path);

/// An environment variable that says what to load. Empty if it is not set, or if the program runs set-user-ID.
std::string TrustedEnvironment(const char* name);

}  // namespace triga::os
