#include "ir/ops/numerical.h"

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>

#include "ir/elements.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

using Complex = std::complex<double>;

/// Cooley and Tukey's transform for one length, splitting it by its smallest factor each time.
class Transform {
 public:
  Transform(int64_t length, bool inverse) : roots_(length), terms_(length) {
    const double turn = (inverse ? 2 : -2) * std::numbers::pi;
    for (int64_t index = 0; index < length; ++index) roots_[index] = std::polar(1.0, turn * index / length);
  }

  /// Transforms every `stride`-th number of x, which are `length` in all, into y.
  void Run(const Complex* x, int64_t stride, Complex* y, int64_t length) {
    if (length == 1) {
      *y = *x;
      return;
    }
    const int64_t factor = SmallestFactor(length);
    const int64_t part = length / factor;
    for (int64_t r = 0; r < factor; ++r) Run(x + r * stride, stride * factor, y + r * part, part);
    for (int64_t k = 0; k < part; ++k) {
      for (int64_t r = 0; r < factor; ++r) terms_[r] = y[r * part + k];
      for (int64_t bin = k; bin < length; bin += part) {
        y[bin] = terms_[0];
        for (int64_t r = 1; r < factor; ++r) y[bin] += terms_[r] * roots_[r * bin % length * stride];
      }
    }
  }

 private:
  static int64_t SmallestFactor(int64_t number) {
    for (int64_t factor = 2; factor * factor <= number; ++factor) {
      if (number % factor == 0) return factor;
    }
    return number;
  }

  std::vector<Complex> roots_;
  std::vector<Complex> terms_;
};

/// Gaussian elimination with partial pivoting, which uses up `matrix`.
double Eliminate(std::vector<double>& matrix, int64_t size) {
  const auto row = [&](int64_t index) { return matrix.data() + index * size; };
  double determinant = 1;
  for (int64_t step = 0; step < size && determinant != 0; ++step) {
    int64_t pivot = step;
    for (int64_t below = step + 1; below < size; ++below) {
      if (std::fabs(row(below)[step]) > std::fabs(row(pivot)[step])) pivot = below;
    }
    if (pivot != step) std::swap_ranges(row(step), row(step + 1), row(pivot));
    determinant *= pivot == step ? row(step)[step] : -row(step)[step];
    for (int64_t below = step + 1; below < size; ++below) {
      const double ratio = row(below)[step] / row(step)[step];
      for (int64_t column = step + 1; column < size; ++column) row(below)[column] -= ratio * row(step)[column];
    }
  }
  return determinant;
}

}  // namespace

void Fourier::Infer(Operands in, OutputTypes out) const {
  const Shape& shape = in[0].shape;
  RequireFloat(in[0], "the input");
  if (shape.ranked() && (shape.rank() < 2 || !Compatible(shape.back(), 2))) {
    InvalidModel("the input must have the shape [...,n,2], not {}", shape);
  }
  SetOutput(out, 0, in[0].dtype, shape);
}

void Fourier::Evaluate(Operands in, Operands out) const {
  const int64_t count = in[0].shape.elements() / 2;
  if (count == 0) return;
  const int64_t length = in[0].shape[in[0].shape.Axis(-2)];
  const ReadAs<double> x(in[0]);
  WriteAs<double> y(out[0]);
  const auto* from = reinterpret_cast<const Complex*>(x.data());
  auto* to = reinterpret_cast<Complex*>(y.data());
  Transform transform(length, inverse);
  for (int64_t first = 0; first < count; first += length) transform.Run(from + first, 1, to + first, length);
  for (int64_t index = 0; inverse && index < count; ++index) to[index] /= static_cast<double>(length);
}

void Determinant::Infer(Operands in, OutputTypes out) const {
  const Shape& shape = in[0].shape;
  RequireFloat(in[0], "the input");
  if (!shape.ranked()) return SetOutput(out, 0, in[0].dtype, shape);
  if (shape.rank() < 2 || !Compatible(shape.back(), shape[shape.rank() - 2])) {
    InvalidModel("the input must hold square matrices, but has the shape {}", shape);
  }
  SetOutput(out, 0, in[0].dtype, Part(shape, 0, shape.rank() - 2));
}

void Determinant::Evaluate(Operands in, Operands out) const {
  const int64_t size = in[0].shape.back();
  const ReadAs<double> x(in[0]);
  WriteAs<double> y(out[0]);
  std::vector<double> matrix;
  for (int64_t index = 0; index < out[0].shape.elements(); ++index) {
    matrix.assign(x.data() + index * size * size, x.data() + (index + 1) * size * size);
    y[index] = Eliminate(matrix, size);
  }
}

void Random::Infer(Operands in, OutputTypes out) const {
  const IndexList lengths(in[0], "the shape");
  Shape shape = UnknownShape(lengths.size());
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = lengths.Length(axis);
  SetOutput(out, 0, DType::kFloat32, shape);
}

void Random::Evaluate(Operands in, DynamicContext& context) const {
  TensorView type;
  Infer(in, {&type, 1});
  std::mt19937_64 generator(repeatable ? seed : std::random_device()());
  const auto uniform = [&] { return static_cast<float>(generator() >> 40) * 0x1p-24f; };
  for (float& value : context.Allocate(0, type.shape).span<float>()) {
    value = uniform();
    // Box and Muller's method.
    if (normal) value = std::sqrt(-2 * std::log(1 - value)) * std::cos(2 * std::numbers::pi_v<float> * uniform());
  }
}

}  // namespace triga
