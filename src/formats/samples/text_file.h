#pragma once

#include <string>
#include <vector>

namespace triga::samples {

inline constexpr size_t kMaxTextBytes = size_t{1} << 28;
inline constexpr size_t kMaxTextLines = size_t{1} << 24;

struct Line {
  size_t number = 0;  ///< From 1.
  std::string text;   ///< Without white space at its ends.
};

/// The lines of a UTF-8 file that are not blank, whatever ends them, and without a byte-order mark.
std::vector<Line> ReadLines(const std::string& path);

/// The names of a model's classes, one to a line. Throws kInvalidArgument if there are none.
std::vector<std::string> ReadLabels(const std::string& path);

}  // namespace triga::samples
