#include "base/os/terminal.h"

#include <unistd.h>

namespace triga::os {

bool ErrorStreamIsTerminal() { return isatty(STDERR_FILENO) == 1; }

}  // namespace triga::os
