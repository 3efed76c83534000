#pragma once

#include <cstddef>

/// How often the process, libtriga included, has called operator new.
size_t AllocationsSoFar();
