#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ir/dtype.h"
#include "triga/driver.h"

// Where a tensor's elements lie and how they are stored, for Triga's tensors and for all of the NPU's forms.
namespace triga::rknn {

/// real = scale * (stored - zero_point)
struct Encoding {
  bool operator==(const Encoding&) const = default;

  DType dtype = DType::kFloat32;
  float scale = 1;
  int32_t zero_point = 0;
};

Encoding EncodingOf(const triga_driver_tensor& tensor);

/// Indices along it come in blocks of neighbours in memory, `stride` elements apart. An ordinary axis has blocks of 1.
struct Axis {
  static constexpr int64_t kWidestBlock = 256;

  /// Whether blocks can be that wide.
  static bool IsWidth(int64_t width);
  static Axis Blocked(int64_t width, int64_t stride);

  int64_t Offset(int64_t index) const { return (index >> width_bits) * stride + (index & ((1 << width_bits) - 1)); }
  bool operator==(const Axis&) const = default;

  int64_t stride = 1;
  int width_bits = 0;
};

/// The lengths N, H, W and C. A matrix has W rows and C columns, and a tensor of any other rank is one row.
using Extent = std::array<int64_t, 4>;

struct Layout {
  static Layout ChannelsLast(Encoding encoding, const Extent& extent);
  static Layout ChannelsFirst(Encoding encoding, const Extent& extent);
  /// [N, C / width, H, W, width]
  static Layout Blocked(Encoding encoding, const Extent& extent, int64_t width);

  /// From the start to the element at those indices.
  size_t ByteOffset(const Extent& indices) const;
  /// From the start to the end of the last element.
  size_t Bytes(const Extent& extent) const;

  Encoding encoding;
  std::array<Axis, 4> axes;
};

/// Whether the same bytes mean the same tensor in both.
bool AreAlike(const Layout& a, const Layout& b, const Extent& extent);

/// A tensor in memory.
struct Placed {
  /// The part that starts at those indices, each of which starts a block.
  Placed From(const Extent& indices) const { return {layout, data + layout.ByteOffset(indices)}; }

  Layout layout;
  std::byte* data = nullptr;
};

/// The real values of the first elements along `axis`.
void ReadLine(const std::byte* data, const Encoding& encoding, Axis axis, std::span<double> values);
/// The reverse. Integers round to the nearest, and saturate.
void WriteLine(std::span<const double> values, std::byte* data, const Encoding& encoding, Axis axis);

/// Gives `to` the real values of `from`, in one pass. Leaves its padding alone.
void Convert(const Placed& from, const Placed& to, Extent extent);

}  // namespace triga::rknn
