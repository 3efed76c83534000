#pragma once

#include <string>
#include <vector>

namespace triga::os {

/// The numbers at the start of a file under /proc or /sys. None if the file is not there, as that of a process which
/// has just ended is not.
std::vector<long> NumbersInFile(const std::string& path);

}  // namespace triga::os
