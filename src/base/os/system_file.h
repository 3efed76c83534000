#pragma once

#include <string>
#include <vector>

// The files through which the kernel describes itself and its devices.
namespace triga::os {

/// The start of a file in /proc or /sys, which cannot be mapped; empty if it cannot be read.
std::string ReadSystemFile(const std::string& path);

/// The numbers at the start of such a file. None if it is not there, as that of a process which has just ended is not.
std::vector<long> NumbersInFile(const std::string& path);

enum class DeviceAccess : unsigned char { kAbsent, kDenied, kAllowed };

/// Whether this process may read and write a device's file. Does not open it.
DeviceAccess AccessToDevice(const std::string& path);

}  // namespace triga::os
