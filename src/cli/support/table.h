#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace triga::cli {

/// Rows of text in aligned columns.
class Table {
 public:
  /// `alignment` has a letter for each column: 'l' for left, 'r' for right.
  explicit Table(std::string_view alignment) : alignment_(alignment) {}

  /// A row may have fewer cells than there are columns.
  void AddRow(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  /// A line for each row, after `indent` spaces.
  std::string Text(size_t indent = 0) const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// "12.3 MB", in powers of 1000.
std::string BytesText(double bytes);

/// "4.56 ms"
std::string SecondsText(double seconds);

/// "1 node", "2 nodes"
std::string CountText(size_t count, std::string_view noun);

}  // namespace triga::cli
