#include "cli/support/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "base/os/terminal.h"

namespace triga::cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";
constexpr size_t kBarWidth = 30;

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const unsigned char byte : text) {
    if (std::iscntrl(byte) && byte != '\n' && byte != '\t') {
      printable += fmt::format("\\x{:02x}", byte);
    } else {
      printable += static_cast<char>(byte);
    }
  }
  return printable;
}

void PrintMessage(std::string_view message) {
  std::fprintf(stderr, "%s%s\n", os::ErrorStreamIsTerminal() ? kWipeLine : "", Printable(message).c_str());
}

ProgressBar::ProgressBar() : visible_(os::ErrorStreamIsTerminal()) {}

ProgressBar::~ProgressBar() {
  if (!shown_.empty()) std::fputs(kWipeLine, stderr);
}

void ProgressBar::Show(std::string_view activity, size_t done, size_t total) {
  if (!visible_ || total == 0) return;
  done = std::min(done, total);
  const std::string bar(kBarWidth * done / total, '#');
  std::string line = fmt::format("{} [{:{}}] {}%", activity, bar, kBarWidth, 100 * done / total);
  if (line == shown_) return;
  shown_ = std::move(line);
  std::fprintf(stderr, "%s%s", kWipeLine, shown_.c_str());
}

}  // namespace triga::cli
