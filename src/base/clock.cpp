#include "base/clock.h"

#include <chrono>

namespace triga {

double Now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace triga
