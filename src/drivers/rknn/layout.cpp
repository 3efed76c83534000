#include "drivers/rknn/layout.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/rounding.h"
#include "foreign/compilers/float16.h"
#include "ir/elements.h"
#include "ir/stored_type.h"

namespace triga::rknn {
namespace {

/// A shorter line costs more to start than to convert.
constexpr int64_t kLongLine = 16;

/// A bool is a byte here, since the NPU may write any value there.
void VisitType(DType dtype, const auto& visit) { VisitStoredType<Float16, uint8_t>(dtype, visit); }

/// Calls visit(index, offset). The loop over neighbours is apart, so that it is vectorized.
void ForEachOffset(Axis axis, int64_t length, const auto& visit) {
  if (axis == Axis{}) {
    for (int64_t index = 0; index < length; ++index) visit(index, index);
  } else {
    for (int64_t index = 0; index < length; ++index) visit(index, axis.Offset(index));
  }
}

void ConvertLine(const Placed& from, const Placed& to, size_t axis, int64_t length) {
  const Axis source = from.layout.axes[axis];
  const Axis target = to.layout.axes[axis];
  if (from.layout.encoding == to.layout.encoding) {
    return VisitType(to.layout.encoding.dtype, [&]<class T>(T) {
      const auto* read = reinterpret_cast<const T*>(from.data);
      auto* written = reinterpret_cast<T*>(to.data);
      if (source == Axis{} && target == Axis{}) return CopyBytes(written, read, length * sizeof(T));
      for (int64_t index = 0; index < length; ++index) written[target.Offset(index)] = read[source.Offset(index)];
    });
  }
  double chunk[Axis::kWidestBlock];
  for (Extent start{}; start[axis] < length; start[axis] += Axis::kWidestBlock) {
    const std::span values(chunk, std::min(Axis::kWidestBlock, length - start[axis]));
    ReadLine(from.From(start).data, from.layout.encoding, source, values);
    WriteLine(values, to.From(start).data, to.layout.encoding, target);
  }
}

/// Folds each axis into the next wherever it merely continues that one in both layouts.
void MergeAxes(const Layout& a, const Layout& b, Extent& extent) {
  for (size_t inner = extent.size() - 1, outer = inner; outer-- > 0;) {
    const auto continues = [&](const Layout& layout) {
      return layout.axes[inner].width_bits == 0 &&
             layout.axes[outer] == Axis{layout.axes[inner].stride * extent[inner]};
    };
    if (continues(a) && continues(b)) {
      extent[inner] *= std::exchange(extent[outer], 1);
    } else if (extent[outer] > 1) {
      inner = outer;
    }
  }
}

/// Of the long axes the one whose elements lie closest together, or else the longest.
size_t ChooseLineAxis(const Layout& a, const Layout& b, const Extent& extent) {
  const auto cost = [&](size_t axis) {
    return std::pair(-std::min(extent[axis], kLongLine), a.axes[axis].Offset(1) + b.axes[axis].Offset(1));
  };
  return std::ranges::min({0, 1, 2, 3}, {}, cost);
}

}  // namespace

Encoding EncodingOf(const triga_driver_tensor& tensor) {
  const auto dtype = static_cast<DType>(tensor.type);
  if (tensor.scale_count > 1)
    Fail(ErrorCode::kDevice, "the NPU takes one scale for a tensor, not one for each channel");
  return tensor.scale_count == 1 ? Encoding{dtype, tensor.scales[0], tensor.zero_points[0]} : Encoding{dtype};
}

bool Axis::IsWidth(int64_t width) {
  return width <= kWidestBlock && std::has_single_bit(static_cast<uint64_t>(width)) && width > 0;
}

Axis Axis::Blocked(int64_t width, int64_t stride) {
  return width == stride ? Axis{} : Axis{stride, std::countr_zero(static_cast<uint64_t>(width))};
}

Layout Layout::ChannelsLast(Encoding encoding, const Extent& extent) {
  const auto [batch, height, width, channels] = extent;
  return {encoding, {{{height * width * channels}, {width * channels}, {channels}, {1}}}};
}

Layout Layout::ChannelsFirst(Encoding encoding, const Extent& extent) { return Blocked(encoding, extent, 1); }

Layout Layout::Blocked(Encoding encoding, const Extent& extent, int64_t width) {
  const int64_t plane = extent[1] * extent[2] * width;
  return {encoding, {{{CeilDiv(extent[3], width) * plane}, {extent[2] * width}, {width}, Axis::Blocked(width, plane)}}};
}

size_t Layout::ByteOffset(const Extent& indices) const {
  int64_t offset = 0;
  for (size_t axis = 0; axis < axes.size(); ++axis) offset += axes[axis].Offset(indices[axis]);
  return offset * SizeOf(encoding.dtype);
}

size_t Layout::Bytes(const Extent& extent) const {
  return ByteOffset({extent[0] - 1, extent[1] - 1, extent[2] - 1, extent[3] - 1}) + SizeOf(encoding.dtype);
}

bool AreAlike(const Layout& a, const Layout& b, const Extent& extent) {
  // An offset is a sum over the bits of its index, so the powers of two decide.
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    for (int64_t index = 1; index < extent[axis]; index *= 2) {
      if (a.axes[axis].Offset(index) != b.axes[axis].Offset(index)) return false;
    }
  }
  return a.encoding == b.encoding;
}

void ReadLine(const std::byte* data, const Encoding& encoding, Axis axis, std::span<double> values) {
  const double scale = encoding.scale;
  const double zero_point = encoding.zero_point;
  VisitType(encoding.dtype, [&]<class T>(T) {
    const auto* stored = reinterpret_cast<const T*>(data);
    ForEachOffset(axis, std::ssize(values), [&](int64_t index, int64_t offset) {
      if constexpr (std::is_integral_v<T>) {
        values[index] = scale * (static_cast<double>(stored[offset]) - zero_point);
      } else {
        values[index] = static_cast<float>(stored[offset]);
      }
    });
  });
}

void WriteLine(std::span<const double> values, std::byte* data, const Encoding& encoding, Axis axis) {
  const double steps_per_unit = 1.0 / encoding.scale;
  const double zero_point = encoding.zero_point;
  VisitType(encoding.dtype, [&]<class T>(T) {
    auto* stored = reinterpret_cast<T*>(data);
    ForEachOffset(axis, std::ssize(values), [&](int64_t index, int64_t offset) {
      if constexpr (std::is_integral_v<T>) {
        stored[offset] = CastValue<T>(std::rint(values[index] * steps_per_unit) + zero_point);
      } else {
        stored[offset] = T(static_cast<float>(values[index]));
      }
    });
  });
}

void Convert(const Placed& from, const Placed& to, Extent extent) {
  MergeAxes(from.layout, to.layout, extent);
  const size_t axis = ChooseLineAxis(from.layout, to.layout, extent);
  const int64_t length = std::exchange(extent[axis], 1);
  for (int64_t n = 0; n < extent[0]; ++n) {
    for (int64_t h = 0; h < extent[1]; ++h) {
      for (int64_t w = 0; w < extent[2]; ++w) {
        for (int64_t c = 0; c < extent[3]; ++c)
          ConvertLine(from.From({n, h, w, c}), to.From({n, h, w, c}), axis, length);
      }
    }
  }
}

}  // namespace triga::rknn
