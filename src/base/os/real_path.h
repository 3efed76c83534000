#pragma once

#include <string>

namespace triga::os {

/// The absolute path of an existing file or folder, with every link, "." and ".." followed. Throws kFile.
std::string RealPath(const std::string& path);

/// `path` without links or dots, or as it is if nothing is there.
std::string RealPathOrSame(const std::string& path);

/// Whether two paths lead to one existing file, by whatever links or spelling.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace triga::os
