#include "cli/input_arguments.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/os/real_path.h"

namespace triga::cli {
namespace {

/// Both a name and a path may hold "=", so the model's names decide. Failing that, a "=" before any "/" ends a name.
samples::NamedFile ParseFile(const std::string& text, std::span<const samples::Input> inputs) {
  for (const samples::Input& input : inputs) {
    if (text.starts_with(input.name + "=")) return {input.name, text.substr(input.name.size() + 1)};
  }
  const size_t sign = text.find('=');
  if (sign < text.find('/')) return {text.substr(0, sign), text.substr(sign + 1)};
  return {"", text};
}

void FillWithNoise(const TensorView& tensor, std::minstd_rand& random) {
  if (IsFloat(tensor.dtype)) {
    const Array noise(DType::kFloat32, tensor.shape);
    for (float& value : noise.view().span<float>()) value = std::uniform_real_distribution<float>()(random);
    ConvertValues(noise.view(), tensor);
    return;
  }
  const bool bytes = tensor.dtype == DType::kInt8 || tensor.dtype == DType::kUint8;
  const size_t size = SizeOf(tensor.dtype);
  for (size_t offset = 0, end = tensor.bytes(); offset < end; offset += size) {
    const uint64_t value = bytes ? random() : 1;
    std::memcpy(tensor.as<std::byte>() + offset, &value, size);
  }
}

}  // namespace

void DeclareReadOptions(Arguments& arguments, samples::ReadOptions& options) {
  using samples::Fit;
  using samples::Layout;
  const std::vector<std::pair<std::string_view, std::optional<Layout>>> layouts{{"nchw", Layout::kChannelsFirst},
                                                                                {"nhwc", Layout::kChannelsLast}};
  arguments.Single({"--mean", "A,B,C", "Subtracted from a picture's pixels, which run from 0 to 255"},
                   [&options](const std::string& text) { options.mean = ParseNumbers(text); });
  arguments.Single({"--std", "A,B,C", "What the pixels are then divided by"},
                   [&options](const std::string& text) { options.deviation = ParseNumbers(text); });
  arguments.Choice({"--channel-order", "rgb|bgr", "The model's order of colours; rgb by default"}, options.blue_first,
                   {{"rgb", false}, {"bgr", true}});
  arguments.Choice({"--fit", "stretch|crop", "How a picture gets the model's proportions; stretch by default"},
                   options.fit, {{"stretch", Fit::kStretch}, {"crop", Fit::kCrop}});
  arguments.Choice({"--layout", "nchw|nhwc", "The model's layout, if its shape could mean either"}, options.layout,
                   layouts);
  arguments.Choice({"--raw-layout", "nchw|nhwc", "The layout of .raw files, if it is not the model's"},
                   options.raw_layout, layouts);
  arguments.Switch("--convert", "Convert arrays to the model's element types", options.convert);
}

void InputArguments::Declare(Arguments& arguments) {
  arguments.Texts({"FILE", "", "[NAME=]FILE for each input: .npy, .pb, .raw, JPEG or PNG"}, files);
  DeclareReadOptions(arguments, options);
}

samples::Sample InputArguments::Match(std::span<const samples::Input> inputs) const {
  std::vector<samples::NamedFile> named;
  for (const std::string& text : files) named.push_back(ParseFile(text, inputs));
  return samples::MatchFiles(named, inputs);
}

samples::Batch InputArguments::Read(std::span<const samples::Input> inputs) const {
  const samples::Sample sample = Match(inputs);
  samples::CheckNormalisation({&sample, 1}, options);
  return samples::ReadBatch({&sample, 1}, inputs, options);
}

bool InputArguments::Names(const std::string& path) const {
  return std::ranges::any_of(files, [&](const std::string& file) {
    return os::IsSameFile(path, file) || os::IsSameFile(path, file.substr(file.find('=') + 1));
  });
}

void FailForPathGivenTwice(const std::string& path) {
  throw UsageError(fmt::format("{} is given twice, and would be written over; choose another name", path));
}

samples::Batch MadeUpInputs(std::span<const samples::Input> inputs) {
  samples::Batch batch;
  std::minstd_rand random;
  for (const auto& [name, type, frames] : inputs) {
    if (!type.shape.ranked()) InvalidArgument("the model gives input \"{}\" no shape; give --shape", name);
    Shape shape;
    for (const int64_t length : type.shape) shape.push_back(length == kUnknown ? 1 : length);
    FillWithNoise(batch.arrays.emplace_back(type.dtype, shape).view(), random);
  }
  return batch;
}

}  // namespace triga::cli
