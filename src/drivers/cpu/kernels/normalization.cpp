#include "drivers/cpu/kernels/math.h"

// Softmax and the norms, each written once over a *line*: the elements that are normalised together.
namespace triga::cpu::TRIGA_ISA {
namespace {

/// One contiguous line, spread over the lanes.
struct AlongLanes {
  template <class Body>
  TRIGA_INLINE void ForEach(const Body& body) const {
    ForVectors(length, body);
  }
  static TRIGA_INLINE Floats Used(Floats values, int64_t lanes, float otherwise) {
    return FirstLanes(values, lanes, otherwise);
  }
  static TRIGA_INLINE Floats Sum(Floats parts) { return hn::SumOfLanes(kFloats, parts); }
  static TRIGA_INLINE Floats Largest(Floats parts) { return hn::MaxOfLanes(kFloats, parts); }
  static TRIGA_INLINE int64_t ParameterAt(int64_t index) { return index; }

  int64_t length;
};

/// A strided line in each lane.
struct AcrossLanes {
  template <class Body>
  TRIGA_INLINE void ForEach(const Body& body) const {
    for (int64_t index = 0; index < length; ++index) body(index * step + column, lines);
  }
  static TRIGA_INLINE Floats Used(Floats values, int64_t, float) { return values; }
  static TRIGA_INLINE Floats Sum(Floats parts) { return parts; }
  static TRIGA_INLINE Floats Largest(Floats parts) { return parts; }
  TRIGA_INLINE int64_t ParameterAt(int64_t) const { return column; }

  int64_t length;
  int64_t step;
  int64_t column;
  int64_t lines;
};

template <class Body>
TRIGA_INLINE void ForLines(int64_t length, int64_t step, const Body& body) {
  if (step == 1) return body(AlongLanes{length});
  for (int64_t column = 0; column < step; column += kLanes) {
    body(AcrossLanes{length, step, column, HWY_MIN(kLanes, step - column)});
  }
}

/// log(sum(exp(x))) for a line whose largest elements are 0. Their ones are counted apart, or the small terms that make
/// up the loss of a confident prediction would be rounded away.
template <class Line>
Floats LogOfTotal(const Line line, const float* shifted) {
  Floats ones = hn::Zero(kFloats);
  Floats rest = hn::Zero(kFloats);
  line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
    const Floats x = Read(shifted + index, lanes);
    const auto is_largest = hn::Eq(x, hn::Zero(kFloats));
    ones += line.Used(hn::IfThenElseZero(is_largest, Splat(1)), lanes, 0);
    rest += line.Used(hn::IfThenZeroElse(is_largest, ExpOfNegative(x)), lanes, 0);
  });
  float excess[kLanes];
  Write(AtLeast(Splat(1), line.Sum(ones)) - Splat(1) + line.Sum(rest), excess);
  for (float& lane : excess) lane = __builtin_log1pf(lane);
  return Read(excess);
}

void Softmax(const SoftmaxCall& arguments) {
  const SoftmaxCall call = arguments;
  ForLines(call.length, call.step, [&](const auto line) TRIGA_INLINE_LAMBDA {
    Floats largest = Splat(-kInfinity);
    line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
      largest = hn::Max(largest, line.Used(Read(call.in + index, lanes), lanes, -kInfinity));
    });
    largest = line.Largest(largest);

    Floats sum = hn::Zero(kFloats);
    line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
      const Floats shifted = Read(call.in + index, lanes) - largest;
      if (call.log) return Write(shifted, call.out + index, lanes);
      const Floats power = ExpOfNegative(shifted);
      Write(power, call.out + index, lanes);
      sum += line.Used(power, lanes, 0);
    });
    sum = line.Sum(sum);

    const Floats factor = call.log ? Splat(1) : Splat(1) / sum;
    const Floats offset = call.log ? LogOfTotal(line, call.out) : hn::Zero(kFloats);
    line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Write(hn::MulSub(Read(call.out + index, lanes), factor, offset), call.out + index, lanes);
    });
  });
}

void Normalize(const NormalizeCall& arguments) {
  const NormalizeCall call = arguments;
  const Floats length = Splat(static_cast<float>(call.length));
  ForLines(call.length, call.step, [&](const auto line) TRIGA_INLINE_LAMBDA {
    Floats mean = hn::Zero(kFloats);
    if (call.subtract_mean) {
      line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA { mean += Read(call.in + index, lanes); });
      mean = line.Sum(mean) / length;
    }
    Floats squares = hn::Zero(kFloats);
    line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
      const Floats deviation = line.Used(Read(call.in + index, lanes) - mean, lanes, 0);
      squares = hn::MulAdd(deviation, deviation, squares);
    });
    const Floats factor = Splat(1) / hn::Sqrt(line.Sum(squares) / length + Splat(call.epsilon));
    line.ForEach([&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Floats value = (Read(call.in + index, lanes) - mean) * factor;
      if (call.scale) value *= Read(call.scale + line.ParameterAt(index), lanes);
      if (call.bias) value += Read(call.bias + line.ParameterAt(index), lanes);
      Write(value, call.out + index, lanes);
    });
  });
}

}  // namespace

void AddNormalization(Kernels& kernels) {
  kernels.softmax = Softmax;
  kernels.normalize = Normalize;
}

}  // namespace triga::cpu::TRIGA_ISA
