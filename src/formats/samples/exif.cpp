#include "formats/samples/exif.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace triga::samples {
namespace {

using namespace std::string_view_literals;

/// Bytes that read as zero past their end.
struct Fields {
  std::string_view Text(size_t offset, size_t size) const { return bytes.substr(std::min(offset, bytes.size()), size); }

  size_t Number(size_t offset, size_t size) const {
    const std::string_view digits = Text(offset, size);
    if (digits.size() != size) return 0;
    size_t number = 0;
    for (size_t i = 0; i < size; ++i)
      number = number << 8 | static_cast<uint8_t>(digits[big_endian ? i : size - 1 - i]);
    return number;
  }

  std::string_view bytes;
  bool big_endian = true;
};

/// A JPEG's header is a row of segments: a two-byte marker, then a length that counts itself.
std::string_view FindInJpeg(const Fields& file) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  constexpr size_t kApplication1 = 0xFFE1;
  for (size_t at = 2; file.Number(at, 1) == 0xFF; at += 2 + file.Number(at + 2, 2)) {
    const std::string_view contents = file.Text(at + 4, file.Number(at + 2, 2));
    if (file.Number(at, 2) == kApplication1 && contents.starts_with(kExif)) return contents.substr(kExif.size());
  }
  return {};
}

/// A PNG is a row of chunks: length, name, contents and checksum.
std::string_view FindInPng(const Fields& file) {
  for (size_t at = 8; at < file.bytes.size(); at += 12 + file.Number(at, 4)) {
    if (file.Text(at + 4, 4) == "eXIf") return file.Text(at + 8, file.Number(at, 4));
  }
  return {};
}

/// EXIF data is a TIFF header and a directory of entries: tag, type, count and value.
size_t OrientationCode(std::string_view exif) {
  constexpr size_t kOrientationTag = 0x0112;
  constexpr size_t kEntrySize = 12;
  const Fields tiff{exif, exif.starts_with("MM")};
  const size_t directory = tiff.Number(4, 4);
  for (size_t index = 0; index < tiff.Number(directory, 2); ++index) {
    const size_t entry = directory + 2 + index * kEntrySize;
    if (tiff.Number(entry, 2) == kOrientationTag) return tiff.Number(entry + 8, 2);
  }
  return 1;
}

}  // namespace

Orientation ReadOrientation(Bytes file) {
  const Fields fields{{reinterpret_cast<const char*>(file.data()), file.size()}};
  const size_t code = OrientationCode(fields.bytes.starts_with("\x89PNG") ? FindInPng(fields) : FindInJpeg(fields));
  return {.transposed = code >= 5 && code <= 8,
          .mirrored = code == 2 || code == 3 || code == 6 || code == 7,
          .upside_down = code == 3 || code == 4 || code == 7 || code == 8};
}

}  // namespace triga::samples
