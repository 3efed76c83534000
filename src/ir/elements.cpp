#include "ir/elements.h"

#include <algorithm>

#include "ir/stored_type.h"

namespace triga {
namespace {

/// A bool is read as a byte, since a file may hold any value there.
template <class Stored>
Stored Read(const Stored* element) {
  if constexpr (std::is_same_v<Stored, bool>) {
    return *reinterpret_cast<const uint8_t*>(element) != 0;
  } else {
    return *element;
  }
}

}  // namespace

template <class T>
const T* Load(const TensorView& view, Stretch stretch, T* buffer) {
  if (view.dtype == kDTypeOf<T> && stretch.stride == 1) return view.as<T>() + stretch.offset;
  VisitStoredType(view.dtype, [&]<class Stored>(Stored) {
    const Stored* first = view.as<Stored>() + stretch.offset;
    for (int64_t i = 0; i < stretch.length; ++i) buffer[i] = CastValue<T>(Read(first + i * stretch.stride));
  });
  return buffer;
}

template <class T>
void Store(std::span<const T> values, const TensorView& view, int64_t offset) {
  VisitStoredType(view.dtype, [&]<class Stored>(Stored) {
    Stored* next = view.as<Stored>() + offset;
    for (const T value : values) *next++ = CastValue<Stored>(value);
  });
}

template const float* Load(const TensorView&, Stretch, float*);
template const double* Load(const TensorView&, Stretch, double*);
template const int64_t* Load(const TensorView&, Stretch, int64_t*);
template const uint64_t* Load(const TensorView&, Stretch, uint64_t*);
template void Store(std::span<const float>, const TensorView&, int64_t);
template void Store(std::span<const double>, const TensorView&, int64_t);
template void Store(std::span<const int64_t>, const TensorView&, int64_t);
template void Store(std::span<const uint64_t>, const TensorView&, int64_t);

void CastElements(const TensorView& from, const TensorView& to) {
  if (from.dtype == to.dtype) return CopyElements(from, to);
  const int64_t count = to.shape.elements();
  VisitComputeType(from.dtype, [&]<class T>(T) {
    T buffer[kChunk];
    for (int64_t offset = 0; offset < count; offset += kChunk) {
      const int64_t length = std::min(kChunk, count - offset);
      Store<T>({Load(from, {offset, length}, buffer), static_cast<size_t>(length)}, to, offset);
    }
  });
}

IntegerRange RangeOf(DType dtype) {
  IntegerRange range{0, 0};
  VisitStoredType(dtype, [&]<class Stored>(Stored) {
    if constexpr (std::is_integral_v<Stored>) {
      range.lowest = std::numeric_limits<Stored>::min();
      range.highest = static_cast<int64_t>(std::min<uint64_t>(std::numeric_limits<Stored>::max(), INT64_MAX));
    }
  });
  return range;
}

}  // namespace triga
