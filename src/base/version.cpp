#include "base/version.h"

namespace triga {

const char* Version() { return TRIGA_VERSION; }

}  // namespace triga
