#include "formats/samples/input_list.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "formats/samples/text_file.h"

namespace triga::samples {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAssignment = ":=";
constexpr std::string_view kSpace = " \t";

/// The parts of `line` between spaces. Spaces within double quotes do not count.
std::vector<std::string_view> Words(std::string_view line) {
  std::vector<std::string_view> words;
  bool quoted = false;
  for (size_t start = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '"') quoted = !quoted;
    if (end < line.size() && (quoted || kSpace.find(line[end]) == std::string_view::npos)) continue;
    if (end > start) words.push_back(line.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

/// SNPE has no quoting. So a word starts a new file only if it names an input, or if the word before ends as a file
/// does; otherwise the space is part of a path.
std::vector<std::string_view> Entries(std::string_view line) {
  std::vector<std::string_view> entries;
  for (const std::string_view word : Words(line)) {
    if (entries.empty() || word.find(kAssignment) != std::string_view::npos || IsSampleFile(entries.back()) ||
        entries.back().ends_with('"')) {
      entries.push_back(word);
    } else {
      entries.back() = {entries.back().data(), word.data() + word.size()};
    }
  }
  return entries;
}

/// A relative path starts at the working folder, as SNPE has it, or else at the list's own.
std::string Locate(std::string_view path, const fs::path& list) {
  if (path.size() >= 2 && path.starts_with('"') && path.ends_with('"')) path = path.substr(1, path.size() - 2);
  std::error_code ignored;
  const fs::path beside = list.parent_path() / path;
  return path.empty() || fs::exists(path, ignored) || !fs::exists(beside, ignored) ? std::string(path)
                                                                                   : beside.string();
}

Sample ParseSample(std::string_view line, const fs::path& list, std::span<const Input> inputs) {
  std::vector<NamedFile> files;
  for (const std::string_view entry : Entries(line)) {
    const size_t sign = entry.find(kAssignment);
    if (sign == std::string_view::npos) {
      files.push_back({"", Locate(entry, list)});
    } else {
      files.push_back(
          {std::string(entry.substr(0, sign)), Locate(Trim(entry.substr(sign + kAssignment.size())), list)});
    }
  }
  return MatchFiles(files, inputs);
}

InputList ReadListFile(const std::string& path, std::span<const Input> inputs) {
  if (IsSampleFile(path))
    InvalidArgument("{} is one sample; give a folder of them, or a text file that lists them", path);
  InputList list;
  for (const auto& [number, text] : ReadLines(path)) {
    // SNPE's "#" line names layers whose results it should keep. Triga keeps every output anyway.
    if (text.starts_with("# ") || (text[0] == '#' && !IsSampleFile(text))) continue;
    if (text[0] == '%' && list.samples.empty() && !IsSampleFile(text)) {
      for (const std::string_view name : Words(std::string_view(text).substr(1))) list.outputs.emplace_back(name);
      continue;
    }
    const std::string place = fmt::format("{}:{}", path, number);
    try {
      list.samples.push_back(ParseSample(text, path, inputs));
    } catch (const Error& error) {
      throw error.At(place);
    }
    list.samples.back().place = place;
  }
  if (list.samples.empty()) InvalidArgument("{}: the list names no samples", path);
  return list;
}

InputList ListFolder(const std::string& folder, std::span<const Input> inputs) {
  if (inputs.size() != 1) {
    InvalidArgument("{}: a folder feeds one input, but the model has {}; use a list of NAME:=FILE", folder,
                    inputs.size());
  }
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    // Hidden files are not samples, though the "._a.jpg" that macOS leaves beside "a.jpg" looks like one.
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (IsSampleFile(entry->path().native())) {
      paths.push_back(entry->path());
    }
  }
  if (error) Fail(ErrorCode::kFile, "cannot list {}: {}", folder, error.message());
  if (paths.empty()) InvalidArgument("{}: the folder has no samples: no .npy, .pb, .raw, JPEG or PNG files", folder);
  std::sort(paths.begin(), paths.end());
  InputList list;
  for (std::string& path : paths) list.samples.push_back({.paths = {std::move(path)}});
  return list;
}

}  // namespace

InputList ReadInputList(const std::string& path, std::span<const Input> inputs) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? ListFolder(path, inputs) : ReadListFile(path, inputs);
}

}  // namespace triga::samples
