#pragma once

#include <string>

namespace triga::os {

/// An environment variable that says what to load. Empty if it is not set, or if the program runs set-user-ID.
std::string TrustedEnvironment(const char* name);

}  // namespace triga::os
