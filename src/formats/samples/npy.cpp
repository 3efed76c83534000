#include "formats/samples/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"
#include "base/rounding.h"
#include "formats/samples/arrays.h"

// A file is the magic, two version bytes, the header's length, the header, and the elements. The header is Python:
//     {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
namespace triga::samples {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;

/// NumPy's code without the byte order: "f4".
std::string TypeCode(DType dtype) { return fmt::format("{}{}", ToString(dtype).front(), SizeOf(dtype)); }

DType ParseTypeCode(std::string_view description) {
  for (auto number = static_cast<int>(DType::kFloat32); number <= static_cast<int>(DType::kBool); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (!description.empty() && description.substr(1) == TypeCode(dtype)) return dtype;
  }
  InvalidArgument("the elements have NumPy's type \"{:.20}\", but only numbers and bools can be read", description);
}

/// What follows `key` and its colon.
std::string_view Entry(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) InvalidArgument("the .npy header has no \"{}\"", key);
  return Trim(header.substr(colon + 1));
}

/// The inside of the brackets or quotes with which `text` starts.
std::string_view Enclosed(std::string_view text) {
  const size_t end = text.empty() ? std::string_view::npos : text.find(text[0] == '(' ? ')' : text[0], 1);
  if (end == std::string_view::npos) InvalidArgument("the .npy header is damaged, or describes records");
  return text.substr(1, end - 1);
}

Shape ParseShape(std::string_view lengths) {
  Shape shape;
  for (std::string_view text : Split(lengths, ',')) {
    text = Trim(text);
    if (text.empty()) continue;
    int64_t length = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, length).ptr != end || length < 0) {
      InvalidArgument("the .npy header gives the length \"{:.20}\"", text);
    }
    shape.push_back(length);
  }
  return shape;
}

std::string_view FindHeader(std::string_view file) {
  if (!file.starts_with(kMagic)) InvalidArgument("not a .npy file; write it with numpy.save");
  const size_t start = kLengthOffset + (file.substr(kMagic.size()).starts_with('\1') ? 2 : 4);
  uint32_t length = 0;
  if (file.size() >= start) std::memcpy(&length, &file[kLengthOffset], start - kLengthOffset);
  if (file.size() < start + length) InvalidArgument("the file is truncated in its header");
  return file.substr(start, length);
}

void SwapByteOrder(const TensorView& tensor) {
  const size_t size = SizeOf(tensor.dtype);
  std::byte* const end = tensor.as<std::byte>() + tensor.bytes();
  for (auto* element = tensor.as<std::byte>(); element != end; element += size) std::reverse(element, element + size);
}

Array FromFortranOrder(TensorView tensor) {
  std::reverse(&tensor.shape[0], &tensor.shape[0] + tensor.shape.rank());
  std::vector<int> reversed(tensor.shape.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return Permuted(tensor, reversed);
}

}  // namespace

Array ReadNpy(Bytes file) {
  const std::string_view text = AsText(file);
  const std::string_view header = FindHeader(text);
  const Bytes elements = file.subspan(header.data() + header.size() - text.data());
  const std::string_view description = Enclosed(Entry(header, "descr"));
  const TensorView type{ParseTypeCode(description), ParseShape(Enclosed(Entry(header, "shape")))};
  if (elements.size() != type.bytes()) {
    InvalidArgument("{} takes {} bytes, but the file has {} after its header", type, type.bytes(), elements.size());
  }
  Array array(type.dtype, type.shape);
  std::memcpy(array.view().data, elements.data(), elements.size());
  if (description[0] == '>') SwapByteOrder(array.view());
  if (Entry(header, "fortran_order").starts_with("True")) return FromFortranOrder(array.view());
  return array;
}

void WriteNpy(const std::string& path, const TensorView& tensor) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   TypeCode(tensor.dtype), Join(tensor.shape), tensor.shape.rank() == 1 ? "," : "");
  constexpr size_t kHeaderOffset = kLengthOffset + 2;
  header.resize(RoundUp(kHeaderOffset + header.size() + 1, kAlignment) - kHeaderOffset, ' ');
  header.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  const std::string start = std::string(kMagic) + version_and_length + header;

  os::FileWriter file(path);
  file.Write(std::as_bytes(std::span(start)));
  file.Write({tensor.as<std::byte>(), tensor.bytes()});
  file.Commit(/*durable=*/false);
}

}  // namespace triga::samples
