#pragma once

#include <string>
#include <string_view>

namespace triga::cli {

/// `text` with control characters other than the newline spelled out, so that a name in a model cannot steer a
/// terminal.
std::string Printable(std::string_view text);

/// Writes a line to standard error.
void PrintMessage(std::string_view message);

/// A bar on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(std::string_view activity, size_t done, size_t total);

 private:
  bool visible_;
  std::string shown_;
};

}  // namespace triga::cli
