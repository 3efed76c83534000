#include <cmath>
#include <numbers>

#include "formats/tflite/lowering.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"

// The transform at the front of audio models, as matrix products.
namespace triga::tflite {
namespace {

/// The matrices grow with the square of this.
constexpr int64_t kLongestTransform = 4096;

/// One part of exp(-2 pi i * row * column / length), as [length, columns].
Expr Basis(const Call& call, int64_t length, int64_t columns, Part part) {
  // An eighth of its size, so that the shortest file may hold the longest transform, but not many.
  call.scope().import().file.allowance->Spend(length * columns / 2);
  Builder& builder = call.builder();
  std::vector<float> turn(length);
  for (int64_t step = 0; step < length; ++step) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(length);
    turn[step] = static_cast<float>(part == Part::kReal ? std::cos(angle) : std::sin(angle));
  }
  Array basis(DType::kFloat32, {length, columns});
  for (int64_t cell = 0; cell < length * columns; ++cell) {
    basis.view().as<float>()[cell] = turn[cell / columns * (cell % columns) % length];
  }
  return {builder, builder.Constant(std::move(basis))};
}

Expr Transform(const Call& call) {
  const Ints lengths = call.Constants(1);
  if (lengths.size() != 2) InvalidModel("it has {} lengths, and takes two", lengths.size());
  for (const int64_t length : lengths) {
    if (length < 1 || length > kLongestTransform)
      Unsupported("its length {} is not 1 to {}", length, kLongestTransform);
  }
  Builder& builder = call.builder();
  const int rank = call[0].rank();
  const IntList pads{Ints(rank + std::max(rank - 2, 0), 0), call.Vector(1) - call[0].Lengths(-2, kToEnd)};
  const Expr x = Apply(Pad{}, {call[0], pads.In(builder)});
  const auto across = [&](Part part) {
    return Apply(MatMul{}, {x, Basis(call, lengths[1], lengths[1] / 2 + 1, part)});
  };
  if (lengths[0] == 1) return across(call.part());

  const auto down = [&](Part part, Expr rows) {
    return Apply(MatMul{}, {Basis(call, lengths[0], lengths[0], part), rows});
  };
  const Expr real = across(Part::kReal);
  const Expr imaginary = across(Part::kImaginary);
  if (call.part() == Part::kReal) return down(Part::kReal, real) - down(Part::kImaginary, imaginary);
  return down(Part::kReal, imaginary) + down(Part::kImaginary, real);
}

template <Part kPart>
Expr PartOf(const Call& call) {
  if (call.scope().Declared(call.TensorOf(0)).kind != DeclaredTensor::Kind::kComplex) InvalidModel("its input is real");
  return call.scope().Value(call.TensorOf(0), kPart);
}

Expr Magnitude(const Call& call) {
  const Expr real = PartOf<Part::kReal>(call);
  const Expr imaginary = PartOf<Part::kImaginary>(call);
  return (real * real + imaginary * imaginary).Map(FunctionKind::kSqrt);
}

constexpr Lowering kFourierLowerings[] = {
    {"RFFT2D", Transform, kByParts},
    {"REAL", PartOf<Part::kReal>},
    {"IMAG", PartOf<Part::kImaginary>},
    {"COMPLEX_ABS", Magnitude},
};

}  // namespace

std::span<const Lowering> FourierLowerings() { return kFourierLowerings; }

}  // namespace triga::tflite
