#include "cli/output_files.h"

#include <cctype>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/letter_case.h"
#include "base/os/file.h"
#include "formats/samples/npy.h"

namespace triga::cli {
namespace {

/// File systems allow 255 bytes, and a number and the extension follow.
constexpr size_t kLongestStem = 200;

std::string SafeStem(std::string_view name) {
  std::string stem(name.substr(0, kLongestStem));
  for (char& byte : stem) {
    if (byte == '/' || byte == '\\' || std::iscntrl(static_cast<unsigned char>(byte))) byte = '_';
  }
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.replace(0, 1, "_");
  return stem;
}

}  // namespace

OutputFiles::OutputFiles(const std::vector<TensorInfo>& outputs, OutputFormat format)
    : format_(format), stems_(outputs.size()) {
  std::set<std::string> taken;
  // Names that need no change choose first, so that "a/b" cannot take the file of "a_b".
  for (const bool unchanged : {true, false}) {
    for (size_t index = 0; index < outputs.size(); ++index) {
      const std::string wanted = SafeStem(outputs[index].name);
      if ((wanted == outputs[index].name) != unchanged) continue;
      std::string& stem = stems_[index] = wanted;
      for (int number = 2; !taken.insert(LowerCase(stem)).second; ++number) stem = fmt::format("{}_{}", wanted, number);
    }
  }
}

std::string OutputFiles::Write(const std::string& folder, size_t output, const TensorView& tensor) const {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) Fail(ErrorCode::kFile, "cannot make the folder {}: {}", folder, error.message());
  std::string path =
      std::filesystem::path(folder) / (stems_[output] + (format_ == OutputFormat::kNpy ? ".npy" : ".raw"));
  if (format_ == OutputFormat::kNpy) {
    samples::WriteNpy(path, tensor);
    return path;
  }
  os::FileWriter file(path);
  if (format_ == OutputFormat::kRaw) {
    const std::vector<float> values = ToFloats(tensor);
    file.Write(std::as_bytes(std::span(values)));
  } else {
    file.Write({tensor.as<std::byte>(), tensor.bytes()});
  }
  file.Commit(/*durable=*/false);
  return path;
}

}  // namespace triga::cli
