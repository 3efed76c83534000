#pragma once

namespace triga {

/// IEEE binary16 as the compiler converts it, which on Arm takes one instruction. GCC 12's C++ has another name for it
/// on each architecture.
#if defined(__aarch64__)
using Float16 = __fp16;
#else
using Float16 = _Float16;
#endif

}  // namespace triga
