#include "formats/samples/picture_headers.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>
#include "base/as_text.h"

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

bool IsPng(const Fields& file) { return file.bytes.starts_with("\x89PNG"); }

/// The offsets of a JPEG's segments of one kind. Each is 0xFF, a marker, and a length that counts itself. Between
/// segments lie compressed pixels, in which 0xFF is followed only by markers that have no length.
std::vector<size_t> JpegSegments(const Fields& file, size_t wanted_marker) {
  constexpr size_t kEndOfImage = 0xD9;
  std::vector<size_t> offsets;
  for (size_t at = 0; (at = file.bytes.find('\xFF', at)) != std::string_view::npos;) {
    const size_t marker = file.Number(at + 1, 1);
    if (marker == kEndOfImage) break;
    if (marker == wanted_marker) offsets.push_back(at);
    const bool has_length = marker > 1 && marker != 0xFF && (marker < 0xD0 || marker > kEndOfImage);
    at += has_length ? 2 + file.Number(at + 2, 2) : 1;
  }
  return offsets;
}

std::string_view FindInJpeg(const Fields& file) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  constexpr size_t kApplication1 = 0xE1;
  for (const size_t at : JpegSegments(file, kApplication1)) {
    const std::string_view contents = file.Text(at + 4, file.Number(at + 2, 2));
    if (contents.starts_with(kExif)) return contents.substr(kExif.size());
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
  const Fields fields{AsText(file)};
  const size_t code = OrientationCode(IsPng(fields) ? FindInPng(fields) : FindInJpeg(fields));
  return {.transposed = code >= 5 && code <= 8,
          .mirrored = code == 2 || code == 3 || code == 6 || code == 7,
          .upside_down = code == 3 || code == 4 || code == 7 || code == 8};
}

bool HasOversizedHuffmanTable(Bytes file) {
  constexpr size_t kHuffmanTables = 0xC4;
  constexpr size_t kLongestCode = 16;
  constexpr size_t kMostCodes = 256;
  const Fields fields{AsText(file)};
  if (IsPng(fields)) return false;
  for (const size_t at : JpegSegments(fields, kHuffmanTables)) {
    // A table is its number, how many codes there are of each length, and a symbol for each code.
    for (size_t table = at + 4; table < at + 2 + fields.Number(at + 2, 2);) {
      size_t codes = 0;
      for (const uint8_t count : fields.Text(table + 1, kLongestCode)) codes += count;
      if (codes > kMostCodes) return true;
      table += 1 + kLongestCode + codes;
    }
  }
  return false;
}

}  // namespace triga::samples
