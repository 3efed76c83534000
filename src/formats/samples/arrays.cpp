#include "formats/samples/arrays.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "ir/ops/movement.h"
#include "ir/stored_type.h"

namespace triga::samples {
namespace {

/// Wide enough for every 64-bit integer.
using Number = long double;

Number Widen(Half value) { return static_cast<float>(value); }
Number Widen(Number value) { return value; }

void Store(Number number, Half& to) { to = Half(static_cast<float>(number)); }

template <class T>
void Store(Number number, T& to) {
  if constexpr (std::is_integral_v<T>) {
    if (number != std::trunc(number) || number < std::numeric_limits<T>::min() ||
        number > std::numeric_limits<T>::max()) {
      InvalidArgument("the number {} is no {}", static_cast<double>(number), kDTypeOf<T>);
    }
  }
  to = static_cast<T>(number);
}

bool CanBeChannels(int64_t length) { return length == 1 || length == 3 || length == 4; }

}  // namespace

Array Permuted(const TensorView& from, std::span<const int> order) {
  Shape shape;
  for (const int axis : order) shape.push_back(from.shape[axis]);
  Array result(from.dtype, shape);
  Transpose{Ints(order.begin(), order.end())}.Evaluate(std::vector{from}, std::vector{result.view()});
  return result;
}

Array Converted(const TensorView& from, const Input& input) {
  Array result(input.type.dtype, from.shape);
  TensorView to = result.view();
  if (input.type.quantization && IsFloat(from.dtype)) {
    to.quantization = input.type.quantization;
    ConvertValues(from, to);
    return result;
  }
  std::vector<Number> numbers(from.shape.elements());
  VisitStoredType(from.dtype, [&]<class T>(T) {
    const T* elements = from.as<T>();
    for (Number& number : numbers) number = Widen(*elements++);
  });
  VisitStoredType(to.dtype, [&]<class T>(T) {
    T* elements = to.as<T>();
    for (const Number number : numbers) Store(number, *elements++);
  });
  return result;
}

Layout LayoutOf(const Input& input, const ReadOptions& options) {
  const Shape& shape = input.type.shape;
  if (shape.rank() != 3 && shape.rank() != 4) {
    InvalidArgument("input \"{}\" has the shape {}, which is not that of a picture", input.name, shape);
  }
  if (options.layout) return *options.layout;
  const bool first = CanBeChannels(shape[shape.rank() - 3]);
  const bool last = CanBeChannels(shape.back());
  if (first != last) return first ? Layout::kChannelsFirst : Layout::kChannelsLast;
  InvalidArgument("cannot tell which axis of input \"{}\" {} holds a picture's 1, 3 or 4 channels; give --layout",
                  input.name, shape);
}

}  // namespace triga::samples
