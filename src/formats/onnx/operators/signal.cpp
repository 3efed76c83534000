#include <numbers>

#include "formats/onnx/operators.h"
#include "ir/ops/movement.h"
#include "ir/ops/numerical.h"

namespace triga::onnx {
namespace {

using enum FunctionKind;

Expr AsLength(Expr x) { return x.As(DType::kInt64).Reshaped(1); }

/// Rows [..., m, 1 or 2] of real or complex numbers as [..., length, 2], cut short or filled up with zeros.
Expr ComplexRows(Expr x, Expr length) {
  const IntList pads = {Ints(2 * x.rank() - 2), length - x.Length(-2), 2 - x.Length(-1)};
  return Apply(Pad{}, {x, pads.In(x.builder())});
}

Expr Spectrum(Expr x, Expr length, bool one_sided) {
  const Expr whole = Apply(Fourier{}, {ComplexRows(x, length)});
  return one_sided ? whole.Sliced(-2, 0, length / 2 + 1) : whole;
}

/// The real signal of that length whose spectrum starts with `x`; the rest is its mirrored conjugate.
Expr RealSignal(Expr x, Expr length) {
  const Expr half = ComplexRows(x, length / 2 + 1);
  const Expr rest =
      half.Sliced(-2, 1, length - length / 2).Reversed(-2) * IntList({1, -1}).In(x.builder()).As(x.dtype());
  return Apply(Fourier{.inverse = true}, {Concatenate({half, rest}, -2)}).Sliced(-1, 0, 1);
}

Expr DftAlong(const Call& call, Expr input, Expr given_length, int64_t axis) {
  const Expr x = input.Moved(axis, -2);
  const bool one_sided = call.Flag("onesided");
  const bool inverse = call.Flag("inverse");
  const Expr length = given_length           ? AsLength(given_length)
                      : inverse && one_sided ? x.Length(-2) * 2 - 2
                                             : x.Length(-2);
  if (!inverse) return Spectrum(x, length, one_sided).Moved(-2, axis);
  const Expr y = one_sided ? RealSignal(x, length) : Apply(Fourier{.inverse = true}, {ComplexRows(x, length)});
  return y.Moved(-2, axis);
}

/// For an axis that is given only when the model runs: a branch for each that it may be, from `first` on.
Expr DftAlongAny(const Call& call, Expr x, Expr length, Expr axis, int64_t first) {
  if (first + 2 >= x.rank()) return DftAlong(call, x, length, first);
  const auto this_axis = [&](Body& body) {
    return Exprs{DftAlong(call, body.Capture(x), body.Capture(length), first)};
  };
  const auto later_axis = [&](Body& body) {
    return Exprs{DftAlongAny(call, body.Capture(x), body.Capture(length), body.Capture(axis), first + 1)};
  };
  return BuildIf(Equal(axis, static_cast<double>(first)), this_axis, later_axis)[0];
}

Expr Dft(const Call& call) {
  const Expr axis = call.Optional(2);
  if (!axis) return DftAlong(call, call[0], call.Optional(1), call.Int("axis", call.opset() < 20 ? 1 : -2));
  if (axis.constant()) return DftAlong(call, call[0], call.Optional(1), KnownInts(AsLength(axis), "the axis")[0]);
  const Expr counted_from_front = call.Vector(Counting(0, call[0].rank())).Gathered(0, axis);
  return DftAlongAny(call, call[0], call.Optional(1), counted_from_front, 0);
}

Expr Stft(const Call& call) {
  // PyTorch's exporter leaves out the axis that tells real from complex.
  const Expr signal = call[0].rank() == 2 ? call[0].Unsqueezed(2) : call[0];
  const Expr step = AsLength(call[1]);
  const Expr window = call.Optional(2);
  const Expr length = call.Optional(3) ? AsLength(call[3]) : window ? window.Length(0) : signal.Length(1);
  const Expr starts = Iota((signal.Length(1) - length) / step + 1) * step;
  const Expr frames = signal.Gathered(1, starts.Unsqueezed(1) + Iota(length));
  return Spectrum(window ? frames * window.Unsqueezed(1) : frames, length, call.Flag("onesided", true));
}

/// a - b cos(t) + c cos(2 t), over one turn of t.
Expr CosineWindow(const Call& call, double a, double b, double c = 0) {
  const Expr size = call[0].As(DType::kFloat32);
  const Expr angle = Iota(size) * (2 * std::numbers::pi) / (call.Flag("periodic", true) ? size : size - 1);
  const Expr window = a - b * angle.Map(kCos) + c * (angle * 2).Map(kCos);
  return window.As(call.Type("output_datatype", DType::kFloat32));
}

Expr HammingWindow(const Call& call) {
  if (call.opset() < 29) return CosineWindow(call, 25.0 / 46, 21.0 / 46);
  return CosineWindow(call, call.Float("alpha", 0.54f), call.Float("beta", 0.46f));
}

/// Triangles whose corners are evenly spaced in mels, which are proportional to log(1 + hertz / 700).
Expr MelWeightMatrix(const Call& call) {
  const auto real = [&](size_t input) { return call[input].As(DType::kFloat64); };
  const Expr corners = real(0) + 2;
  const Expr lowest = (real(3) / 700 + 1).Map(kLog);
  const Expr highest = (real(4) / 700 + 1).Map(kLog);
  const Expr hertz = ((Iota(corners) * (highest - lowest) / corners + lowest).Map(kExp) - 1) * 700;
  const Expr corner = ((real(1) + 1) * hertz / real(2)).Map(kFloor);
  const Expr left = corner.Sliced(0, 0, -2);
  const Expr peak = corner.Sliced(0, 1, -1);
  const Expr right = corner.Sliced(0, 2, kToEnd);
  const Expr bin = Iota(call[1] / 2 + 1).As(DType::kFloat64).Unsqueezed(1);
  const Expr slope = Where(bin < peak, (bin - left) / (peak - left), (right - bin) / (right - peak));
  return Where(Equal(bin, peak), 1, Max(slope, 0)).As(call.Type("output_datatype", DType::kFloat32));
}

constexpr Operator kSignalOperators[] = {
    {"BlackmanWindow", [](const Call& call) { return CosineWindow(call, 0.42, 0.5, 0.08); }},
    {"DFT", Dft},
    {"HammingWindow", HammingWindow},
    {"HannWindow", [](const Call& call) { return CosineWindow(call, 0.5, 0.5); }},
    {"MelWeightMatrix", MelWeightMatrix},
    {"STFT", Stft, Precision::kFloat32},
};

}  // namespace

Family SignalOperators() { return {"Signals", kSignalOperators}; }

}  // namespace triga::onnx
