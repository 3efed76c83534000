#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace triga::opencl {

/// The text of kernels/`name`.cl with the files that it includes, after the IR's enums.
std::string SourceOf(std::string_view name);

/// Changes with the text of any program.
uint64_t HashOfSources();

}  // namespace triga::opencl
