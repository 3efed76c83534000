#include "formats/samples/text_file.h"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/text.h"

namespace triga::samples {
namespace {

bool IsUtf8(const std::string& text) try {
  std::ignore = std::filesystem::path(text).u32string();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

std::vector<Line> ReadLines(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const Blob file = os::MapFile(path);
  if (file.size() > kMaxTextBytes) Fail(ErrorCode::kLimit, "{}: a text file has at most {} bytes", path, kMaxTextBytes);
  std::string_view text = AsText(file.bytes());
  if (text.find('\0') != std::string_view::npos) InvalidArgument("{}: not UTF-8 text; save it as that", path);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  if (std::ranges::count(text, line_end) > kMaxTextLines) {
    Fail(ErrorCode::kLimit, "{}: a text file has at most {} lines", path, kMaxTextLines);
  }

  std::vector<Line> lines;
  size_t number = 0;
  for (const std::string_view line : Split(text, line_end)) {
    ++number;
    if (!Trim(line).empty()) lines.push_back({number, std::string(Trim(line))});
  }
  return lines;
}

std::vector<std::string> ReadLabels(const std::string& path) {
  std::vector<std::string> labels;
  for (Line& line : ReadLines(path)) {
    if (!IsUtf8(line.text)) InvalidArgument("{}:{}: not UTF-8 text; save it as that", path, line.number);
    labels.push_back(std::move(line.text));
  }
  if (labels.empty()) InvalidArgument("{}: there are no labels in it", path);
  return labels;
}

}  // namespace triga::samples
