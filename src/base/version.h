#pragma once

namespace triga {

/// The release of this build, as "major.minor.patch".
const char* Version();

}  // namespace triga
