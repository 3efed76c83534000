#pragma once

namespace triga::os {

/// Whether someone is watching standard error, as opposed to a file or a pipe taking it.
bool ErrorStreamIsTerminal();

}  // namespace triga::os
