#include "formats/samples/sample.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/letter_case.h"
#include "base/log.h"
#include "base/os/file.h"
#include "formats/samples/arrays.h"
#include "formats/samples/npy.h"
#include "formats/samples/picture.h"
#include "formats/samples/raw.h"

#ifdef TRIGA_READS_ONNX
#include "formats/onnx/tensor_file.h"
#endif

namespace triga::samples {
namespace {

enum class FileKind : uint8_t { kOther, kNpy, kOnnxTensor, kRaw, kPicture };

FileKind KindOf(std::string_view path) {
  constexpr size_t kLongestExtension = 5;
  path.remove_prefix(path.size() - std::min(path.size(), kLongestExtension));
  const std::string extension = LowerCase(path.substr(std::min(path.rfind('.'), path.size())));
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".pb") return FileKind::kOnnxTensor;
  if (extension == ".raw" || extension == ".bin") return FileKind::kRaw;
  if (extension == ".jpg" || extension == ".jpeg" || extension == ".png") return FileKind::kPicture;
  return FileKind::kOther;
}

Array Decode(FileKind kind, const Blob& file, const Input& input, const ReadOptions& options) {
  switch (kind) {
    case FileKind::kNpy:
      return ReadNpy(file.bytes());
    case FileKind::kOnnxTensor:
#ifdef TRIGA_READS_ONNX
      return onnx::ReadTensorFile(file).array;
#else
      Unsupported("a build without the compiler reads no ONNX tensors; save it as .npy");
#endif
    case FileKind::kRaw:
      return ReadRaw(file.bytes(), input, options);
    case FileKind::kPicture:
      return ReadPicture(file.bytes(), input, options);
    case FileKind::kOther:
      break;
  }
  InvalidArgument("an input file ends in .npy, .pb, .raw, .bin, .jpg, .jpeg or .png; name a bare frame .raw");
}

/// Whether `given` is one sample for an input whose batch size is fixed above 1.
bool IsPartOfBatch(const Shape& given, const Shape& declared) {
  return given.rank() > 1 && declared.rank() > 1 && given[0] == 1 && declared[0] > 1;
}

bool Fits(const Shape& given, const Shape& declared) {
  if (!declared.ranked()) return true;
  if (given.rank() != declared.rank()) return false;
  for (int axis = IsPartOfBatch(given, declared) ? 1 : 0; axis < given.rank(); ++axis) {
    if (declared[axis] != kUnknown && declared[axis] != given[axis]) return false;
  }
  return true;
}

Array FitTo(const Input& input, Array array, const ReadOptions& options) {
  const TensorView given = array.view();
  if (!Fits(given.shape, input.type.shape)) {
    InvalidArgument("input \"{}\" needs the shape {}, but the file holds {}", input.name, input.type.shape,
                    given.shape);
  }
  if (options.require_finite) RequireFinite(given);
  if (given.dtype == DType::kBool) {
    for (uint8_t& value : given.span<uint8_t>()) value = value != 0;
  }
  if (given.dtype == input.type.dtype) return array;
  if (!options.convert) {
    InvalidArgument("input \"{}\" needs the type {}, but the file holds {}; save it as that, or give --convert",
                    input.name, input.type.dtype, given.dtype);
  }
  return Converted(given, input);
}

std::string NamesOf(std::span<const Input> inputs) {
  std::vector<std::string> names;
  for (const Input& input : inputs) names.push_back(fmt::format("\"{}\" {}", input.name, input.type));
  return names.empty() ? "none" : Join(names);
}

Array ReadInput(const Sample& sample, size_t index, std::span<const Input> inputs, const ReadOptions& options) {
  try {
    return ReadFile(sample.paths[index], inputs[index], options);
  } catch (const Error& error) {
    throw sample.place.empty() ? error : error.At(sample.place);
  }
}

/// Input `index` of the first `size` samples, joined along the batch axis. `first` is that of the first sample.
Array Stack(const TensorView& first, int64_t size, std::span<const Sample> samples, size_t index,
            std::span<const Input> inputs, const ReadOptions& options) {
  Shape shape = first.shape;
  shape[0] = size;
  Array stack(first.dtype, shape);
  for (size_t slot = 0; slot < size; ++slot) {
    const Array own = slot > 0 && slot < samples.size() ? ReadInput(samples[slot], index, inputs, options) : Array();
    const TensorView& part = own.view() ? own.view() : first;
    if (part.shape != first.shape) {
      InvalidArgument("{}: it holds {}, but shares a batch with {}", samples[slot].paths[index], part, first);
    }
    std::memcpy(stack.view().as<std::byte>() + slot * first.bytes(), part.data, first.bytes());
  }
  return stack;
}

}  // namespace

void CheckNormalisation(std::span<const Sample> samples, const ReadOptions& options) {
  if (options.mean.empty() && options.deviation.empty()) return;
  const auto has_picture = [](const Sample& sample) {
    return std::ranges::count(sample.paths, FileKind::kPicture, KindOf) > 0;
  };
  if (std::ranges::none_of(samples, has_picture)) {
    InvalidArgument(
        "--mean and --std apply only to JPEG and PNG files, and none is read; normalise arrays beforehand, or compile "
        "with --preprocess \"mean=... std=...\" to have the package do it");
  }
  if (!options.deviation.empty() && std::ranges::max(options.deviation) < 1) {
    Log(LogLevel::kWarning, "pixels run from 0 to 255; if --mean and --std are meant for 0 to 1, multiply them by 255");
  }
}

void RequireFinite(const TensorView& tensor) {
  if (!IsFloat(tensor.dtype)) return;
  const std::vector<float> values = ToFloats(tensor);
  const auto bad = std::find_if(values.begin(), values.end(), [](float value) { return !std::isfinite(value); });
  if (bad != values.end())
    InvalidArgument("element {} is {}", bad - values.begin(), std::isnan(*bad) ? "NaN" : "infinite");
}

Sample MatchFiles(std::span<const NamedFile> files, std::span<const Input> inputs) {
  Sample sample{.paths = std::vector<std::string>(inputs.size())};
  for (const NamedFile& file : files) {
    if (file.name.empty()) continue;
    const auto input = std::find_if(inputs.begin(), inputs.end(), [&](const Input& i) { return i.name == file.name; });
    if (input == inputs.end()) {
      InvalidArgument("the model has no input \"{}\"; its inputs are {}", file.name, NamesOf(inputs));
    }
    std::string& path = sample.paths[input - inputs.begin()];
    if (!path.empty()) InvalidArgument("input \"{}\" is given twice", file.name);
    path = file.path;
  }
  const auto first_free = [&] { return std::find(sample.paths.begin(), sample.paths.end(), ""); };
  for (const NamedFile& file : files) {
    if (!file.name.empty()) continue;
    if (first_free() == sample.paths.end()) {
      InvalidArgument("{} is one file too many; the model's inputs are {}", file.path, NamesOf(inputs));
    }
    *first_free() = file.path;
  }
  if (first_free() != sample.paths.end()) {
    InvalidArgument("no file is given for input {}", NamesOf(inputs.subspan(first_free() - sample.paths.begin(), 1)));
  }
  return sample;
}

bool IsSampleFile(std::string_view path) { return KindOf(path) != FileKind::kOther; }

Array ReadFile(const std::string& path, const Input& input, const ReadOptions& options) {
  const Blob file = os::MapFile(path);
  try {
    return FitTo(input, Decode(KindOf(path), file, input, options), options);
  } catch (const Error& error) {
    throw error.At(path);
  }
}

std::vector<TensorView> Batch::views() const {
  std::vector<TensorView> views;
  for (const Array& array : arrays) views.push_back(array.view());
  return views;
}

TensorView Batch::PartOf(TensorView result, size_t sample) const {
  if (size == 1 || result.shape.rank() == 0 || result.shape[0] != size) return result;
  result.shape[0] = 1;
  result.data = result.as<std::byte>() + sample * result.bytes();
  return result;
}

Batch ReadBatch(std::span<const Sample> samples, std::span<const Input> inputs, const ReadOptions& options) {
  Batch batch;
  size_t partial = 0;
  for (size_t index = 0; index < inputs.size(); ++index) {
    batch.arrays.push_back(ReadInput(samples[0], index, inputs, options));
    const Shape& declared = inputs[index].type.shape;
    if (!IsPartOfBatch(batch.arrays[index].view().shape, declared)) continue;
    if (partial == 0) batch.size = declared[0];
    if (declared[0] == batch.size) ++partial;
  }
  // Unless every input is one sample of the same batch size, the first axis is no batch axis.
  if (partial != inputs.size()) batch.size = 1;
  if (batch.size == 1) return batch;
  batch.samples = std::min<size_t>(batch.size, samples.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    batch.arrays[index] = Stack(batch.arrays[index].view(), batch.size, samples, index, inputs, options);
  }
  return batch;
}

}  // namespace triga::samples
